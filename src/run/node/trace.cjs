// What the case in hand has done so far: its steps, its checkpoints and its effects.
'use strict';

/** @typedef {{ call: string, args: unknown[] }} Effect */

/** Thrown at each checkpoint once the steps are spent, so that no `catch` can go on for long. */
const OUT_OF_STEPS = Object.freeze({ reason: 'exceeded the step bound' });

const trace = {
  stepsLeft: Infinity,
  /** Tells this case's checkpoints from the last one's. */
  serial: 1,
  /** @type {number[]} */
  hits: [],
  /** @type {Effect[]} */
  effects: [],
  /** How much text the case's effects make. */
  effectsLength: 0,
  /** How many random numbers were taken. */
  draws: 0,
  /** @type {string | undefined} Something that the case needed, and that cannot be had here. */
  blocked: undefined,
  /** @type {string | undefined} Why a stand-in was used while loading. */
  faked: undefined,
  /** @type {Record<string, any>} */
  setting: {},
  /** @type {WeakSet<object>} Errors that the project's code made on purpose. */
  meant: new WeakSet(),
};

/**
 * @param {number} first the number of the module's first checkpoint
 * @param {number} count
 * @returns {(checkpoint: number) => void}
 */
function checkpoints(first, count) {
  const lastSeen = new Uint32Array(count);
  return (checkpoint) => {
    if (--trace.stepsLeft < 0) throw OUT_OF_STEPS;
    if (lastSeen[checkpoint] === trace.serial) return;
    lastSeen[checkpoint] = trace.serial;
    trace.hits.push(first + checkpoint);
  };
}

/**
 * @param {string} reason
 * @returns {never}
 */
function block(reason) {
  trace.blocked ??= reason;
  throw new Error(reason);
}

/**
 * Stands in for a module that cannot be had. Code may hold it, and use it while loading; a case that uses it is void.
 * @param {string} reason
 * @param {() => boolean} isLoading
 * @returns {any}
 */
function unavailable(reason, isLoading) {
  const use = () => (isLoading() ? ((trace.faked = reason), standIn) : block(reason));
  /** @type {any} */
  const standIn = new Proxy(function () {}, {
    get(target, key) {
      if (key === 'prototype') return target.prototype;
      if (key === '__esModule' || key === 'default') return key === 'default' ? standIn : false;
      if (key === 'then') return undefined;
      return typeof key === 'symbol' ? block(reason) : use();
    },
    apply: use,
    construct: use,
  });
  return standIn;
}

module.exports = { OUT_OF_STEPS, block, checkpoints, trace, unavailable };
