// Preloaded into a project's tests: notes the checkpoints that they pass, and the plain arguments of each function.
'use strict';
const { appendFileSync } = require('node:fs');
const { join } = require('node:path');

const MAX_CALLS = 12;
const MAX_DEPTH = 6;
const MAX_ITEMS = 40;
const log = join(__dirname, 'quietclash-recorded.jsonl');
/** @type {Map<string, Set<string>>} */
const seen = new Map();

/**
 * A `Value`, as `inputs/case.rs` reads it. Throws for what cannot be built again, such as an instance.
 * @param {any} value
 * @param {number} depth
 * @returns {unknown}
 */
function describe(value, depth) {
  /** @param {Iterable<unknown>} items */
  const all = (items) => [...items].map((item) => describe(item, depth + 1));
  if (value === undefined || value === null) return String(value);
  // Jest has its own copy of each built-in class, so `instanceof` would not do.
  const kind = typeof value === 'object' ? (Object.getPrototypeOf(value)?.constructor?.name ?? 'Object') : typeof value;
  if (depth > MAX_DEPTH || (typeof value === 'object' && (value.length ?? value.size ?? 0) > MAX_ITEMS)) throw new RangeError('too large');
  if (kind === 'boolean') return { bool: value };
  if (kind === 'string') return { text: value };
  if (Number.isFinite(value)) return { number: value };
  if (kind === 'function') return { callback: { results: [], drives: [], quiet: false } };
  if (kind === 'Array') return { list: all(value) };
  if (kind === 'Set') return { set: all(value) };
  if (kind === 'Map') return { map: [...value].map(all) };
  if (kind === 'Date') return { date: value.getTime() };
  if (kind === 'RegExp') return { regex: value.source };
  if (kind !== 'Object') throw new TypeError('not plain');
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value)).filter(([, field]) => field.enumerable);
  return { record: fields.map(([name, field]) => [name, describe(field.value, depth + 1)]) };
}

/**
 * @param {string} file
 * @param {number} checkpoint
 * @param {Iterable<unknown> | null} given
 */
function quietclash(file, checkpoint, given) {
  const key = `${checkpoint} ${file}`;
  const known = seen.get(key) ?? new Set();
  seen.set(key, known);
  if (known.size >= (given ? MAX_CALLS : 1)) return;
  let args = null;
  try {
    args = given && [...given].map((value) => describe(value, 0));
  } catch {
    // The checkpoint still counts.
  }
  const line = `${JSON.stringify({ file, checkpoint, args })}\n`;
  if (!known.has(line)) appendFileSync(log, line);
  known.add(line);
}

Object.assign(process, { quietclash });
