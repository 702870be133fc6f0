// The common matchers of Jest and Vitest, for the stand-in framework.
'use strict';
const { AssertionError } = require('node:assert');
const { inspect, isDeepStrictEqual } = require('node:util');
const { Unsupported, refusingTheRest } = require('./mocks.cjs');

const counts = { made: 0, promised: /** @type {number | undefined} */ (undefined) };

/** An expected value that stands for many, such as `expect.any(String)`. */
class Wildcard {
  /** @param {(actual: any) => boolean} fits */
  constructor(fits) {
    this.fits = fits;
  }
}

/**
 * Equality that overlooks classes and undefined fields, and with `isPartial` the fields that were not asked for.
 * @param {any} actual
 * @param {any} expected
 * @returns {boolean}
 */
function equals(actual, expected, isPartial = false) {
  if (expected instanceof Wildcard) return expected.fits(actual);
  if (Object.is(actual, expected)) return true;
  if (typeof actual !== 'object' || typeof expected !== 'object' || !actual || !expected) return false;
  if (actual instanceof Error && expected instanceof Error) return actual.message === expected.message;
  const isRecord = (/** @type {object} */ it) => Object.prototype.toString.call(it) === '[object Object]';
  const areLists = Array.isArray(actual) && Array.isArray(expected);
  if (areLists ? actual.length !== expected.length : !isRecord(expected) || !(isPartial || isRecord(actual))) return isDeepStrictEqual(actual, expected);
  return Object.keys(isPartial ? expected : { ...actual, ...expected }).every((key) => equals(actual[key], expected[key], isPartial));
}

/** @type {(text: string, pattern: string | RegExp) => boolean} */
const matches = (text, pattern) => (typeof pattern === 'string' ? text.includes(pattern) : text.search(pattern) >= 0);

/** @type {(run: Function, expected: any) => boolean} */
function toThrow(run, expected) {
  try {
    run();
    return false;
  } catch (/** @type {any} */ error) {
    if (error instanceof Unsupported) throw error;
    if (typeof expected === 'function') return error instanceof expected;
    return expected === undefined || (expected instanceof Error ? error?.message === expected.message : matches(String(error?.message ?? error), expected));
  }
}

/** @type {Record<string, (actual: any, ...expected: any[]) => boolean>} */
const MATCHERS = {
  toBe: Object.is,
  toEqual: (actual, expected) => equals(actual, expected),
  toStrictEqual: (actual, expected) => isDeepStrictEqual(actual, expected),
  toMatchObject: (actual, expected) => equals(actual, expected, true),
  toBeTruthy: Boolean,
  toBeFalsy: (actual) => !actual,
  toBeNull: (actual) => actual === null,
  toBeUndefined: (actual) => actual === undefined,
  toBeDefined: (actual) => actual !== undefined,
  toBeNaN: Number.isNaN,
  toBeInstanceOf: (actual, expected) => actual instanceof expected,
  toBeGreaterThan: (actual, expected) => actual > expected,
  toBeGreaterThanOrEqual: (actual, expected) => actual >= expected,
  toBeLessThan: (actual, expected) => actual < expected,
  toBeLessThanOrEqual: (actual, expected) => actual <= expected,
  toBeCloseTo: (actual, expected, digits = 2) => actual === expected || Math.abs(actual - expected) < 10 ** -digits / 2,
  toContain: (actual, expected) => (typeof actual === 'string' ? actual : [...actual]).includes(expected),
  toContainEqual: (actual, expected) => [...actual].some((item) => equals(item, expected)),
  toHaveLength: (actual, expected) => actual.length === expected,
  toHaveProperty(actual, path, ...expected) {
    const found = (Array.isArray(path) ? path : path.split('.')).reduce((/** @type {any} */ owner, /** @type {string} */ key) => owner?.[key], actual);
    return expected.length ? equals(found, expected[0]) : found !== undefined;
  },
  toMatch: matches,
  toThrow,
  toThrowError: toThrow,
  toHaveBeenCalled: ({ mock }) => mock.calls.length > 0,
  toHaveBeenCalledTimes: ({ mock }, expected) => mock.calls.length === expected,
  toHaveBeenCalledWith: ({ mock }, ...expected) => mock.calls.some((/** @type {unknown} */ call) => equals(call, expected)),
  toHaveBeenLastCalledWith: ({ mock }, ...expected) => equals(mock.calls.at(-1), expected),
};

/** @param {string} message */
function fail(message) {
  throw new AssertionError({ message });
}

/**
 * @param {(check: (actual: unknown) => void, name: string) => unknown} given hands a check the value to check
 * @returns {object}
 */
function assertions(given, isNegated = false) {
  return new Proxy({}, {
    get(_, /** @type {string} */ name) {
      if (name === 'not') return assertions(given, !isNegated);
      if (name === 'resolves') return assertions((check) => given((/** @type {any} */ promise) => promise.then(check), name));
      if (name === 'rejects') {
        /** @type {(error: unknown, matcher: string) => unknown} */
        const offered = (error, matcher) => (MATCHERS[matcher] === toThrow ? () => { throw error; } : error);
        const refuse = () => fail('expected the promise to be rejected');
        return assertions((check, matcher) => given((/** @type {any} */ it) => (typeof it === 'function' ? it() : it).then(refuse, (/** @type {unknown} */ error) => check(offered(error, matcher))), name));
      }
      const matcher = refusingTheRest(MATCHERS)[name];
      return matcher && ((/** @type {unknown[]} */ ...expected) => given((actual) => {
        counts.made++;
        if (matcher(actual, ...expected) === isNegated) fail(`expected ${inspect(actual)} ${isNegated ? 'not ' : ''}${name}(${expected.map((it) => inspect(it)).join(', ')})`);
      }, name));
    },
  });
}

const expect = refusingTheRest(
  Object.assign((/** @type {unknown} */ actual) => assertions((check) => check(actual)), {
    assertions: (/** @type {number} */ count) => void (counts.promised = count),
    anything: () => new Wildcard((actual) => actual != null),
    any: (/** @type {Function} */ kind) => new Wildcard((actual) => actual != null && Object(actual) instanceof kind),
    stringContaining: (/** @type {string} */ part) => new Wildcard((actual) => typeof actual === 'string' && actual.includes(part)),
    objectContaining: (/** @type {object} */ fields) => new Wildcard((actual) => Object.entries(fields).every(([key, it]) => equals(actual?.[key], it))),
    arrayContaining: (/** @type {unknown[]} */ items) => new Wildcard((actual) => items.every((item) => MATCHERS.toContainEqual(actual, item))),
  }),
);

/** Keeps a test to the number of assertions that it announced. */
const expectations = {
  reset: () => void Object.assign(counts, { made: 0, promised: undefined }),
  verify: () => void ((counts.promised ?? counts.made) === counts.made || fail(`expected ${counts.promised} assertions, and saw ${counts.made}`)),
};

module.exports = { expect, expectations };
