// A reporter for every version of Mocha. It lists the tests in the order in which they ran.
'use strict';
const { writeFileSync } = require('node:fs');

/** @typedef {{ bail(on: boolean): void, suites: Suite[] }} Suite */

/**
 * Every test needs a result, whatever the project's settings say.
 * @param {Suite} suite
 */
function neverBail(suite) {
  suite.bail(false);
  suite.suites.forEach(neverBail);
}

/** @param {import('node:events').EventEmitter & { suite: Suite }} runner */
module.exports = function Reporter(runner) {
  neverBail(runner.suite);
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
