// Turns values into trees that compare across worlds.
'use strict';
const { OUT_OF_STEPS, trace } = require('./trace.cjs');

const MAX_DEPTH = 10;
const MAX_NODES = 4000;
const MAX_TEXT = 20000;
const MAX_EFFECTS = 200;
const ENGINE_ERRORS = [TypeError, RangeError, ReferenceError, SyntaxError, URIError].map((it) => it.prototype);
const { getPrototypeOf, keys } = Object;
const { stringify } = JSON;

const view = {
  /** @type {Set<string>} Members that the world's classes declare private. */
  hidden: new Set(),
  /** @type {unknown} */
  receiver: undefined,
};
let nodesLeft = 0;

/**
 * Whether the engine threw it, as against code that meant to.
 * @param {any} error
 */
const isCrash = (error) => error instanceof Error && ENGINE_ERRORS.includes(getPrototypeOf(error)) && !trace.meant.has(error);

/**
 * An error's message, less the names that compiling put into the code.
 * @param {string} message
 */
const asWritten = (message) => message.replace(/\(0 ?, ?(__vite_ssr_[\w.$]+)\)/g, '$1').replace(/__vite_ssr_import_\d+__\./g, '');

/** @param {string} text */
function clip(text) {
  if (text.length <= MAX_TEXT) return text.toWellFormed();
  let hash = 0;
  for (let index = 0; index < Math.min(text.length, 1e7); index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  return `${text.slice(0, MAX_TEXT).toWellFormed()}… (${text.length} characters, #${hash})`;
}

/**
 * @param {any} value
 * @param {unknown[]} above
 * @returns {unknown}
 */
function tree(value, above) {
  switch (typeof value) {
    case 'string':
      return clip(value);
    case 'number':
      // The order of a sum may change its last digits, and nothing else.
      if (Number.isFinite(value)) return Number.isInteger(value) ? value : Number(value.toPrecision(12));
      return { $: String(value) };
    case 'boolean':
      return value;
    case 'undefined':
    case 'function':
      return { $: typeof value };
    case 'object':
      break;
    default:
      return { $: typeof value, text: String(value) };
  }
  if (value === null) return null;
  if (value === view.receiver) return { $: 'this' };
  if (above.includes(value)) return { $: 'cycle' };
  if (above.length > MAX_DEPTH || --nodesLeft < 0) return { $: '…' };
  above.push(value);
  try {
    return composite(value, (inner) => tree(inner, above));
  } catch (error) {
    if (error === OUT_OF_STEPS) throw error;
    return { $: 'unreadable' };
  } finally {
    above.pop();
  }
}

/**
 * @param {any} value
 * @param {(inner: unknown) => unknown} inner
 */
function composite(value, inner) {
  if (Array.isArray(value)) {
    const items = Array.from(value.length > MAX_NODES ? value.slice(0, MAX_NODES) : value, inner);
    nodesLeft -= items.length;
    return value.length > MAX_NODES ? [...items, value.length] : items;
  }
  const prototype = getPrototypeOf(value);
  const isPlain = prototype === Object.prototype || prototype === null;
  /** @type {Record<string, unknown>} */
  const fields = isPlain ? {} : { $: String(prototype.constructor?.name ?? 'Object') };
  if (!isPlain) {
    if (value instanceof Date) return { $: 'Date', text: value.toJSON() ?? 'NaN' };
    if (value instanceof RegExp) return { $: 'RegExp', text: String(value) };
    if (value instanceof Set) return { $: 'Set', items: inner([...value]) };
    if (ArrayBuffer.isView(value)) return { $: 'bytes', text: clip(Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('latin1')) };
    if (typeof value.then === 'function') return { $: 'Promise' };
    if (value instanceof Map || /^(URLSearchParams|Headers|FormData)$/.test(value[Symbol.toStringTag])) {
      for (const [key, item] of value) fields[typeof key === 'string' && key !== '$' ? key : JSON.stringify(inner(key))] = inner(item);
      return fields;
    }
    if (value instanceof Error) Object.assign(fields, { name: value.name, message: clip(asWritten(String(value.message))) });
    else if (typeof value.toJSON === 'function') return { ...fields, text: inner(value.toJSON()) };
  }
  for (const key of keys(value)) {
    // Private state counts only through what later calls return.
    const isPrivate = !isPlain && (key[0] === '_' || key === 'stack' || view.hidden.has(key));
    const field = isPrivate ? undefined : value[key];
    if (field !== undefined) fields[key === '$' || key === '__proto__' ? `'${key}'` : key] = inner(field);
  }
  return fields;
}

/** @param {unknown} value */
function observe(value) {
  nodesLeft = MAX_NODES;
  return tree(value, []);
}

/**
 * Notes something that the code tried to do to its surroundings.
 * @param {string} call
 * @param {unknown[]} args
 */
function record(call, args) {
  if (trace.effects.length >= MAX_EFFECTS || trace.effectsLength > 2 * MAX_TEXT) return;
  const effect = { call, args: args.map(observe) };
  trace.effects.push(effect);
  trace.effectsLength += stringify(effect).length;
}

module.exports = { isCrash, observe, record, view };
