// Keeps what one world does to the globals away from the others, which share the process.
'use strict';

/** @typedef {[object, PropertyKey, PropertyDescriptor | undefined][]} Edits */

const { getOwnPropertyDescriptor: describe, defineProperty } = Object;
/** @type {[object, Map<PropertyKey, PropertyDescriptor | undefined>][]} */
let pristine = [];
const UNWATCHED = { get() {} };

function remember() {
  const classes = [Object, Array, String, Number, Function, Promise, Date, Map, Set, RegExp, Error];
  const watched = [globalThis, Math, JSON, Reflect, ...classes, ...classes.map((it) => it.prototype)];
  const names = new Set(['Math', 'JSON', 'Reflect', 'Symbol', ...classes.map((it) => it.name)]);
  // Node loads each web class when it is first looked at, which for all of them takes as long as starting.
  /** @type {(object: object, key: PropertyKey) => boolean} */
  const isLazy = (object, key) => object === globalThis && typeof key === 'string' && key[0] < 'a' && !names.has(key);
  pristine = watched.map((object) => [object, new Map(Reflect.ownKeys(object).map((key) => [key, isLazy(object, key) ? UNWATCHED : describe(object, key)]))]);
}

/** @param {Edits} edits */
function apply(edits) {
  for (const [object, key, descriptor] of edits) {
    if (!descriptor) Reflect.deleteProperty(object, key);
    else if (describe(object, key)?.configurable !== false) defineProperty(object, key, descriptor);
  }
}

/** Undoes every edit, and returns them to be applied when their world runs again. */
function restore() {
  /** @type {Edits} */
  const edits = [];
  for (const [object, before] of pristine) {
    for (const key of Reflect.ownKeys(object)) {
      const was = before.get(key);
      // Node turns its lazy globals into values on first use.
      if (was && (was.get || Object.is(was.value, /** @type {any} */ (object)[key]))) continue;
      edits.push([object, key, describe(object, key)]);
      apply([[object, key, was]]);
    }
  }
  return edits;
}

module.exports = { apply, remember, restore };
