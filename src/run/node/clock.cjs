// Time and chance, pinned. Timers fire when the runner says so, and take no real time.
'use strict';
const { trace } = require('./trace.cjs');

/** @typedef {{ at: number, every?: number, run: () => void }} Timer */

const START = 1710504000000;
/** @type {Map<number, Timer>} */
const timers = new Map();
let now = START;
let lastId = 0;
let state = 0;

/** @param {number} seed */
function reset(seed) {
  timers.clear();
  [now, lastId, state] = [START, 0, seed + 0x9e3779b9];
}

function random() {
  trace.draws++;
  state = (state + 0x9e3779b9) | 0;
  let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
  return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
}

/**
 * @param {boolean} repeats
 * @returns {(callback: Function, delay?: number, ...args: unknown[]) => object}
 */
const scheduler = (repeats) => (callback, delay, ...args) => {
  const [id, wait] = [++lastId, Math.max(Number(delay) || 0, repeats ? 1 : 0)];
  timers.set(id, { at: now + wait, every: repeats ? wait : undefined, run: () => callback(...args) });
  const handle = { ref: () => handle, unref: () => handle, hasRef: () => true, refresh: () => handle, [Symbol.toPrimitive]: () => id };
  return Object.create(handle);
};

/** @param {unknown} handle */
const cancel = (handle) => void timers.delete(Number(handle));

/**
 * Fires the earliest timer that is due within `window`, and says whether there was one.
 * @param {number} window
 */
function fireNext(window) {
  let [dueId, due] = [0, /** @type {Timer | undefined} */ (undefined)];
  for (const [id, timer] of timers) if (timer.at <= now + window && timer.at < (due?.at ?? Infinity)) [dueId, due] = [id, timer];
  if (!due) return false;
  now = Math.max(now, due.at);
  if (due.every) due.at = now + due.every;
  else timers.delete(dueId);
  due.run();
  return true;
}

const setTimeout = scheduler(false);
const functions = {
  setTimeout,
  setInterval: scheduler(true),
  /** @type {(callback: Function, ...args: unknown[]) => object} */
  setImmediate: (callback, ...args) => setTimeout(callback, 0, ...args),
  clearTimeout: cancel,
  clearInterval: cancel,
  clearImmediate: cancel,
};
/** @type {(delay?: number, value?: unknown) => Promise<unknown>} */
const sleep = (delay, value) => new Promise((wake) => setTimeout(wake, delay, value));
Object.assign(setTimeout, { [Symbol.for('nodejs.util.promisify.custom')]: sleep });

const clock = {
  now: () => now,
  elapsed: () => now - START,
  /** @param {number} milliseconds */
  pass: (milliseconds) => void (now += milliseconds),
  hasTimers: () => timers.size > 0,
};

function install() {
  Math.random = random;
  Date.now = clock.now;
  globalThis.Date = new Proxy(Date, {
    construct: (real, args, subclass) => Reflect.construct(real, args.length ? args : [now], subclass),
    apply: (real) => new real(now).toString(),
  });
  Date.prototype.constructor = Date;
  Object.assign(globalThis, functions);
}

module.exports = { clock, fireNext, functions, install, random, reset, sleep };
