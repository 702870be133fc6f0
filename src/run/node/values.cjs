// Builds the values that a case describes.
'use strict';
const { record } = require('./observe.cjs');

/**
 * @typedef {any} Described A `Value`, as `inputs/case.rs` serialises it.
 * @typedef {{ method: string | null, args: Described[] }} Action
 * @typedef {{ callee: Record<string, any>, args: Described[], then?: Action[], adopts?: boolean }} Call
 * @typedef {(key: string) => { owner: any, value: any }} Find
 */

/** @type {WeakMap<Find, Map<string, Function>>} Each case has a `Find` of its own. */
const callbacks = new WeakMap();

/**
 * @param {any} subject
 * @param {string | null} method
 * @param {unknown[]} args
 */
function act(subject, method, args) {
  if (method === null) return subject(...args);
  if (typeof subject[method] !== 'function') throw new TypeError(`it.${method} is not a function`);
  return subject[method](...args);
}

/**
 * @param {{ results: Described[], drives: [number | null, Action][], quiet: boolean }} described
 * @param {Find} find
 * @param {string} name
 */
function callback({ results, drives, quiet }, find, name) {
  let calls = 0;
  return (/** @type {any[]} */ ...args) => {
    if (!quiet) record(name, args);
    for (const [position, action] of drives) {
      const subject = position === null ? args.findLast((arg) => typeof arg === 'function') : args[position];
      if (typeof (action.method === null ? subject : subject?.[action.method]) !== 'function') continue;
      act(subject, action.method, action.args.map((arg) => build(arg, find, 'callback')));
    }
    if (results.length === 0) return drives.some(([position]) => position !== null) ? undefined : args[0];
    const result = results[calls++ % results.length];
    if (result.error !== undefined) throw new Error(result.error);
    return build(result, find, `${name}()`);
  };
}

/**
 * @param {Described} described
 * @param {Find} find
 * @param {string} name what to call a callback in here
 * @returns {any}
 */
function build(described, find, name) {
  if (typeof described === 'string') return described === 'null' ? null : undefined;
  const kind = Object.keys(described)[0];
  const inner = described[kind];
  /** @param {Described} item */
  const nested = (item) => build(item, find, name);
  switch (kind) {
    case 'bigint':
      return BigInt(inner);
    case 'fixed':
    case 'previous':
      return nested(inner);
    case 'list':
    case 'tuple':
      return inner.map(nested);
    case 'set':
      return new Set(inner.map(nested));
    case 'record':
      return Object.fromEntries(inner.map((/** @type {Described[]} */ [key, value]) => [key, build(value, find, key)]));
    case 'dictionary':
      return Object.fromEntries(inner.map((/** @type {Described[]} */ entry) => entry.map(nested)));
    case 'map':
      return new Map(inner.map((/** @type {Described[]} */ entry) => entry.map(nested)));
    case 'date':
      return new Date(inner);
    case 'bytes':
      return Buffer.from(inner);
    case 'regex':
      return new RegExp(inner);
    case 'url':
      return new URL(inner);
    case 'error':
      return new Error(inner);
    case 'promise':
      return Promise.resolve(nested(inner));
    case 'json':
      return JSON.stringify(nested(inner));
    case 'callback': {
      const known = callbacks.get(find) ?? new Map();
      const key = JSON.stringify(inner);
      callbacks.set(find, known.set(key, known.get(key) ?? callback(inner, find, name)));
      return known.get(key);
    }
    case 'member':
      return find(inner[0]).value[inner[1]];
    case 'made': {
      const [{ construct, function: factory }, args] = [inner.callee, inner.args.map(nested)];
      const made = construct ? new (find(construct).value)(...args) : find(factory).value(...args);
      for (const action of inner.then ?? []) act(made, action.method, action.args.map(nested));
      return made;
    }
    default:
      return inner;
  }
}

module.exports = { act, build };
