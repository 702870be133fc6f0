// The runner's entry point: a test file to run, or else probes.
'use strict';

const file = process.argv[2];
if (file) require('./script.cjs').run(file);
else require('./probe.cjs').serve();
