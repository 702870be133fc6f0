// Runs one node:test file, or a plain script of assertions, with the real runtime and quietclash's loader.
'use strict';
const { exit, send } = require('./channel.cjs');
const { Loader } = require('./loader.cjs');

/**
 * @param {any} error
 * @param {boolean} [isScript]
 */
function failure(error, isScript) {
  const cause = error?.code === 'ERR_TEST_FAILURE' && error.cause instanceof Error ? error.cause : error;
  const byAssertion = cause?.code === 'ERR_ASSERTION' || /Assertion/.test(cause?.name);
  // A script with no library says "no" by throwing a plain Error.
  const byHand = cause?.code === undefined && cause?.constructor === Error;
  return { status: byAssertion || (byHand && isScript) ? 'failed' : 'errored', message: String(cause).slice(0, 4000) };
}

/**
 * The reporter that node:test is given.
 * @param {AsyncIterable<{ type: string, data: any }>} events
 */
async function report(events) {
  /** @type {string[]} */
  const names = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') names.splice(data.nesting, Infinity, data.name);
    const error = data.details?.error;
    const isGroup = data.details?.type === 'suite' && !error || error?.failureType === 'subtestsFailed';
    if ((type !== 'test:pass' && type !== 'test:fail') || isGroup) continue;
    const name = [...names.slice(0, data.nesting), data.name].join(' > ');
    send({ result: { name, ...(data.skip || data.todo ? { status: 'skipped' } : error ? failure(error) : { status: 'passed' }) } });
  }
}

/** Standard output belongs to the channel. */
function muteOutput() {
  process.stdout.write = /** @type {any} */ ((/** @type {any[]} */ ...args) => (args.find((arg) => typeof arg === 'function')?.(), true));
}

/** @param {string} file */
async function run(file) {
  Object.assign(globalThis, { [Symbol.for('quietclash.report')]: report });
  muteOutput();
  process.argv.splice(1, Infinity, `${process.cwd()}/${file}`);
  let usesFramework = false;
  /** @param {string} name */
  const builtin = (name) => {
    usesFramework ||= name === 'test';
    return require(`node:${name}`);
  };
  /** @param {unknown} error */
  const fail = (error) => {
    send({ result: { name: '', ...failure(error, true) } });
    send({ finished: true });
    exit(1);
  };
  process.on('exit', (status) => {
    if (!usesFramework) send({ result: status ? { name: '', status: 'failed', message: `exited with status ${status}` } : { name: '', status: 'passed' } });
    send({ finished: true });
  });
  await new Loader({ root: process.cwd(), lenient: false, builtin }).enter('', `/project/${file}`).catch(fail);
  if (!usesFramework) process.on('uncaughtException', fail);
}

module.exports = { failure, muteOutput, run };
