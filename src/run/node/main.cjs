// The runner's entry point: a test file to run, or else probes.
'use strict';

const file = process.argv[2];
if (Number.parseInt(process.versions.node) < 20) require('./channel.cjs').send({ refused: `Node ${process.versions.node} is too old` });
else if (file) require('./script.cjs').run(file);
else require('./probe.cjs').serve();
