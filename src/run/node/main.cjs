// The runner's entry point: tests to run, or else probes.
'use strict';

const [kind, ...files] = process.argv.slice(2);
if (Number.parseInt(process.versions.node) < 20) require('./channel.cjs').send({ refused: `Node ${process.versions.node} is too old` });
else if (kind === 'script') require('./script.cjs').run(files[0]);
else if (kind) require('./standin.cjs').run(files, kind === 'mocha');
else require('./probe.cjs').serve();
