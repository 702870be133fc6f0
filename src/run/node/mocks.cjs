// The mock functions of Jest and Vitest, for the stand-in framework.
'use strict';

/** Thrown where a test needs more than the stand-in has. */
class Unsupported extends Error {
  /** @param {string} feature */
  constructor(feature) {
    super(`it uses ${feature}, which only its own framework has`);
  }
}

/**
 * @template {object} T
 * @param {T} known
 * @returns {T}
 */
const refusingTheRest = (known) =>
  new Proxy(known, {
    get(target, name) {
      if (typeof name === 'symbol' || name in target || name === 'then') return Reflect.get(target, name);
      throw new Unsupported(`\`${name}\``);
    },
  });

/** @type {Set<any>} */
const made = new Set();

/**
 * @param {Function} [behaviour]
 * @param {() => void} [restore]
 */
function fn(behaviour, restore) {
  /** @type {Function[]} */
  const next = [];
  /** @type {any} */
  const mock = function (/** @type {unknown[]} */ ...args) {
    mock.mock.calls.push(args);
    // @ts-expect-error A mock takes any receiver.
    return (next.shift() ?? behaviour)?.apply(this, args);
  };
  /** @type {Record<string, (given: any) => Function>} */
  const behaviours = {
    Implementation: (given) => given,
    ReturnValue: (given) => () => given,
    ResolvedValue: (given) => async () => given,
    RejectedValue: (given) => () => Promise.reject(given),
  };
  for (const [name, from] of Object.entries(behaviours)) {
    mock[`mock${name}`] = (/** @type {unknown} */ given) => ((behaviour = from(given)), mock);
    mock[`mock${name}Once`] = (/** @type {unknown} */ given) => (next.push(from(given)), mock);
  }
  mock.mockClear = () => ((mock.mock = refusingTheRest({ calls: [] })), mock);
  mock.mockReset = () => ((behaviour = undefined), mock.mockClear());
  mock.mockRestore = () => (restore?.(), made.delete(mock), mock.mockReset());
  made.add(mock);
  return mock.mockClear();
}

/**
 * @param {any} owner
 * @param {string} name
 */
function spyOn(owner, name) {
  const real = owner[name];
  if (made.has(real)) return real;
  if (Object.getOwnPropertyDescriptor(owner, name)?.get) throw new Unsupported('a spy on an export or a getter');
  return (owner[name] = fn(real, () => (owner[name] = real)));
}

/** @type {(action: string) => () => void} */
const onAll = (action) => () => [...made].reverse().forEach((mock) => mock[action]());

const mocks = refusingTheRest({
  fn: (/** @type {Function} */ behaviour) => fn(behaviour),
  spyOn,
  setTimeout() {},
  clearAllMocks: onAll('mockClear'),
  resetAllMocks: onAll('mockReset'),
  restoreAllMocks: onAll('mockRestore'),
});

module.exports = { Unsupported, mocks, refusingTheRest };
