// Runs tests written with `describe` and `it` where their own framework is not installed, or cannot start.
'use strict';
const { exit, send } = require('./channel.cjs');
const { expect, expectations } = require('./expect.cjs');
const { Loader } = require('./loader.cjs');
const { Unsupported, mocks, refusingTheRest } = require('./mocks.cjs');
const { failure, muteOutput } = require('./script.cjs');

/**
 * @typedef {{ title: string, body?: Function }} Test
 * @typedef {{ title: string, members: (Group | Test)[], hooks: Record<string, Function[]> }} Group
 */

const TIMEOUT_MS = 5000;
const { setTimeout, clearTimeout } = globalThis;
/** What Mocha gives a test as `this`. */
const context = { timeout() {}, slow() {}, retries() {} };

/** @type {(title: string) => Group} */
const group = (title) => ({ title, members: [], hooks: { before: [], after: [], beforeEach: [], afterEach: [] } });
let current = group('');
/** Tests are named as their framework names them. */
let separator = ' > ';
/** @type {(error: unknown) => void} Fails the test in hand. */
let interrupt = () => {};

/** @param {(title: string, body?: Function) => void} declare */
function withVariants(declare) {
  /** @type {(rows: unknown[]) => (title: string, body: Function) => void} */
  const each = (rows) => (title, body) => {
    if ('raw' in rows) throw new Unsupported('a table in a template');
    rows.forEach((row, index) => declare(`${title} [${index}]`, () => body(...(Array.isArray(row) ? row : [row]))));
  };
  const skip = Object.assign(() => {}, { each: () => () => {} });
  return refusingTheRest(Object.assign(declare, { each, skip, todo: skip, only: declare, concurrent: declare }));
}

const describe = withVariants((title, body) => {
  const outer = current;
  outer.members.push((current = group(String(title))));
  body?.call(context);
  current = outer;
});
const it = withVariants((title, body) => current.members.push({ title: String(title), body }));

/** @type {(kind: string) => (...args: unknown[]) => void} */
const hook = (kind) => (...args) => void current.hooks[kind].push(.../** @type {Function[]} */ (args.filter((arg) => typeof arg === 'function')));

const api = {
  ...{ describe, context: describe, it, test: it, specify: it, xit: it.skip, xdescribe: it.skip, expect, jest: mocks, vi: mocks },
  ...{ before: hook('before'), beforeAll: hook('before'), after: hook('after'), afterAll: hook('after') },
  ...{ beforeEach: hook('beforeEach'), afterEach: hook('afterEach') },
};

/** @param {Function[]} steps */
async function perform(steps) {
  for (const step of steps) {
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    await new Promise((resolve, reject) => {
      interrupt = reject;
      timer = setTimeout(() => reject(new Error(`test timed out after ${TIMEOUT_MS}ms`)), TIMEOUT_MS);
      const result = step.call(context, (/** @type {unknown} */ error) => (error ? reject(error) : resolve(undefined)));
      if (step.length === 0 || result?.then) Promise.resolve(result).then(resolve, reject);
    }).finally(() => clearTimeout(timer));
  }
}

/**
 * What the real framework or its setup would have provided says nothing about the code.
 * @param {unknown} error
 */
const outcome = (error) => (error instanceof Unsupported || error instanceof ReferenceError ? { status: 'skipped', message: String(error) } : failure(error));

/**
 * @param {string} file
 * @param {Group[]} groups from the outermost to the one to run
 */
async function runGroup(file, groups) {
  const { members, hooks } = groups[groups.length - 1];
  await perform(hooks.before);
  for (const member of members) {
    if ('members' in member) {
      await runGroup(file, [...groups, member]);
    } else if (member.body) {
      const name = [...groups.slice(1), member].map((it) => it.title).join(separator);
      expectations.reset();
      const ran = perform([...groups.flatMap((it) => it.hooks.beforeEach), member.body, expectations.verify]);
      const result = await ran.then(() => ({ status: 'passed' }), outcome);
      await perform(groups.flatMap((it) => it.hooks.afterEach).reverse());
      send({ result: { file, name, ...result } });
    }
  }
  await perform(hooks.after);
}

/**
 * @param {string[]} files
 * @param {boolean} isMocha whose files share their modules, unlike Jest's and Vitest's
 */
async function run(files, isMocha) {
  if (isMocha) separator = ' ';
  muteOutput();
  Object.assign(globalThis, api);
  process.argv.length = 2;
  process.exit = (status) => {
    throw new Unsupported(`process.exit(${status})`);
  };
  process.on('uncaughtException', (error) => interrupt(error));
  const provided = new Map(['mocha', 'vitest', '@jest/globals'].map((name) => [name, api]));
  const loader = new Loader({ root: process.cwd(), lenient: false, builtin: (name) => require(`node:${name}`), provided });
  for (const file of files) {
    if (!isMocha) loader.forget();
    const top = (current = group(''));
    await loader
      .enter('', `/project/${file}`)
      .then(() => runGroup(file, [top]))
      .catch((error) => send({ result: { file, name: '', ...outcome(error) } }));
    mocks.restoreAllMocks();
  }
  send({ finished: true });
  exit(0);
}

module.exports = { run };
