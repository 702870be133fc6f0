// Follows a result to its end: promises are awaited, streams drained and components rendered, all within bounds.
'use strict';
const { clock, fireNext } = require('./clock.cjs');
const { isCrash, observe, record } = require('./observe.cjs');
const { OUT_OF_STEPS, trace } = require('./trace.cjs');

const MAX_TIMERS = 60;
const MAX_ITEMS = 50;
const NEVER_SETTLES = Object.freeze({ reason: 'never settles' });
const { nextTick } = process;
const { setImmediate: afterIo, setTimeout: afterRealTime } = globalThis;
const activeResources = process.getActiveResourcesInfo.bind(process);

/** Resolves once no microtask is left. */
const quiet = () => new Promise((done) => nextTick(done));

/**
 * An error that nothing caught, from a timer or a forgotten promise.
 * @param {unknown} error
 */
function uncaught(error) {
  if (error !== OUT_OF_STEPS) record(isCrash(error) ? 'crash' : 'uncaught', [error]);
}

/** @param {number} window */
function fire(window) {
  try {
    return fireNext(window);
  } catch (error) {
    uncaught(error);
    return true;
  }
}

/**
 * Lets time pass, up to `window`.
 * @param {number} window
 */
async function wait(window) {
  const end = clock.now() + window;
  for (let fired = 0; fired < MAX_TIMERS && fire(end - clock.now()); fired++) await quiet();
  if (Number.isFinite(window)) clock.pass(Math.max(0, end - clock.now()));
}

/** @param {PromiseLike<unknown>} promise */
async function awaited(promise) {
  let isSettled = false;
  const result = Promise.resolve(promise);
  const note = () => (isSettled = true);
  result.then(note, note);
  const start = clock.now();
  for (let turn = 0; ; turn++) {
    await quiet();
    if (isSettled || trace.stepsLeft < 0) break;
    if (turn < 10 * MAX_TIMERS && fire(Infinity)) continue;
    await new Promise((done) => afterIo(done));
    // Hashing and compression finish on other threads.
    for (let waited = 0; !isSettled && waited < 500 && activeResources().some((it) => /Job|Zlib|ReqCallback/i.test(it)); waited++) {
      await new Promise((done) => afterRealTime(done, 1));
    }
    if (!isSettled) throw NEVER_SETTLES;
  }
  if (clock.now() > start) record('wait', [clock.now() - start]);
  if (!isSettled) throw OUT_OF_STEPS;
  return result;
}

/** @param {any} iterator */
async function drained(iterator) {
  const items = [];
  while (items.length < MAX_ITEMS) {
    const step = iterator.next();
    const { done, value } = typeof step.then === 'function' ? await awaited(step) : step;
    if (done) break;
    items.push(observe(value));
  }
  return { $: 'iterator', items };
}

/** @param {any} observable */
async function subscribed(observable) {
  /** @type {unknown[]} */
  const items = [];
  let end = /** @type {unknown} */ ('open');
  const subscription = observable.subscribe({
    next: (/** @type {unknown} */ value) => void (items.length < MAX_ITEMS && items.push(observe(value))),
    error: (/** @type {unknown} */ error) => void (end = observe(error)),
    complete: () => void (end = 'complete'),
  });
  await quiet();
  await wait(Infinity);
  subscription?.unsubscribe?.();
  return { $: 'observable', items, end };
}

/**
 * @param {any} result
 * @param {(element: unknown) => string} render
 * @returns {Promise<{ value: any, seen: unknown }>}
 */
async function settle(result, render) {
  const value = typeof result?.then === 'function' ? await awaited(result) : result;
  if (typeof value !== 'object' || value === null) return { value, seen: observe(value) };
  if (typeof value.next === 'function' && (value[Symbol.iterator] || value[Symbol.asyncIterator])) return { value, seen: await drained(value) };
  if (typeof value.subscribe === 'function' && typeof value.pipe === 'function') return { value, seen: await subscribed(value) };
  // React tags its elements, and Preact leaves them without a constructor.
  const isElement = 'props' in value && (typeof value.$$typeof === 'symbol' || (Object.hasOwn(value, 'constructor') && !value.constructor));
  return { value, seen: observe(isElement ? render(value) : value) };
}

module.exports = { NEVER_SETTLES, awaited, quiet, settle, uncaught, wait };
