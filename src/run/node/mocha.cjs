// A reporter for every version of Mocha. It lists the tests in the order in which they ran.
'use strict';
const { writeFileSync } = require('node:fs');

/** @param {import('node:events').EventEmitter} runner */
module.exports = function Reporter(runner) {
  const path = String(process.env.QUIETCLASH_REPORT);
  /** @type {{ event: string, file?: string, title: string, message?: string, stack?: string }[]} */
  const tests = [];
  for (const event of ['pass', 'fail', 'pending']) {
    runner.on(event, (test, error) => {
      const file = test.file ?? test.parent?.file;
      tests.push({ event, file, title: test.fullTitle(), message: error?.message, stack: error?.stack });
    });
  }
  runner.on('end', () => {
    writeFileSync(path, JSON.stringify(tests));
    process.exit(tests.some(({ event }) => event === 'fail') ? 1 : 0);
  });
};
