// Runs one case in one world, and says what each of its calls did.
'use strict';
const { clock } = require('./clock.cjs');
const { isCrash, observe, view } = require('./observe.cjs');
const sandbox = require('./sandbox.cjs');
const { NEVER_SETTLES, awaited, quiet, settle, wait } = require('./settle.cjs');
const { OUT_OF_STEPS, trace } = require('./trace.cjs');
const { act, build } = require('./values.cjs');

/**
 * @typedef {import('./loader.cjs').Loader} Loader
 * @typedef {import('./values.cjs').Call} Call
 * @typedef {{ calls: Call[], target: number, setting?: [string, any][], preload?: string[] }} Case
 * @typedef {{ symbols: Record<string, { file: string, address: string[] }>, seed: number }} Batch
 * @typedef {Record<string, unknown>} Seen
 */

const STEPS = 200000;
const STEPS_TO_LOAD = 50000000;
/** How much time passes between the calls on a result. */
const PAUSE_MS = 10;
const { stringify } = JSON;

/** @param {any} error */
const describe = (error) => String(error?.reason ?? (error instanceof Error ? `${error.name}: ${error.message}` : error)).slice(0, 600);

/**
 * @param {import('./loader.cjs').Module} module
 * @param {string[]} address
 */
function lookUp(module, [first, ...members]) {
  /** @type {any} */
  let value = first === '<exports>' ? module.exports : module.kept.get(first);
  for (const scope of module.scopes) value ??= scope(first);
  let owner;
  for (const member of members) [owner, value] = [value, value?.[member]];
  return { owner, value };
}

/**
 * Loads every module that a batch needs.
 * @param {Loader} loader
 * @param {string[]} files
 */
async function loadAll(loader, files) {
  const modules = new Map();
  trace.stepsLeft = STEPS_TO_LOAD;
  /** @param {string} file */
  const enter = async (file) => loader.modules.get(file) ?? awaited(loader.enter('', `/project/${file}`));
  for (const file of files) {
    try {
      modules.set(file, await enter(file));
    } catch (error) {
      // A cycle may load only when it is entered where the project enters it, as at a barrel.
      const importer = loader.cycles.get(file);
      if (!importer) throw error;
      loader.forget();
      await enter(importer);
      for (const known of [...modules.keys(), file]) modules.set(known, await enter(known));
    }
  }
  return modules;
}

class Run {
  /**
   * @param {Loader} loader
   * @param {Batch} batch
   * @param {Map<string, import('./loader.cjs').Module>} modules
   */
  constructor(loader, batch, modules) {
    this.loader = loader;
    this.modules = modules;
    /** @type {any} */
    this.receiver = undefined;
    /** @type {unknown} */
    this.previous = undefined;
    this.file = '';
    /** @type {import('./values.cjs').Find} */
    this.find = (key) => {
      const { file, address } = batch.symbols[key];
      this.file = file;
      return lookUp(/** @type {any} */ (modules.get(file)), address);
    };
    /** @param {unknown} element */
    this.render = (element) => loader.load(this.file, this.markup() === 'preact' ? 'preact-render-to-string' : 'react-dom/server').exports.renderToStaticMarkup(element);
  }

  /** The package that makes the elements of the file in hand. */
  markup() {
    return this.loader.find('', `/project/${this.file}`).jsxSource === 'preact' ? 'preact' : 'react';
  }

  /**
   * @param {Call['callee']} callee
   * @param {unknown[]} args
   * @param {boolean} isTarget
   */
  invoke(callee, args, isTarget) {
    if (callee.method !== undefined) {
      const member = this.receiver[callee.method];
      return typeof member === 'function' || !(callee.method in this.receiver) ? member.apply(this.receiver, args) : member;
    }
    if (callee.field !== undefined) return this.receiver[callee.field];
    if (callee.code) return this.modules.get((this.file = callee.code.file))?.kept.get(callee.code.code)();
    if (callee.load) return undefined;
    const { owner, value } = this.find(Object.values(callee)[0]);
    if (callee.construct) {
      this.receiver = new value(...args);
      return isTarget ? this.receiver : undefined;
    }
    if (callee.render) return this.loader.load(this.file, this.markup()).exports.createElement(value, args[0]);
    return callee.function && typeof value === 'function' ? value.apply(owner, args) : value;
  }

  /**
   * @param {() => unknown} start
   * @param {unknown[]} args
   * @returns {Promise<[Seen, any]>}
   */
  async watch(start, args) {
    const before = args.map((arg) => (typeof arg === 'object' ? stringify(observe(arg)) : ''));
    /** @type {Seen} */
    const seen = {};
    let value;
    view.receiver = this.receiver;
    try {
      ({ value, seen: seen.returned } = await settle(start(), this.render));
    } catch (error) {
      if (error === NEVER_SETTLES || error === OUT_OF_STEPS) seen.unfinished = describe(error);
      else seen[isCrash(error) ? 'crashed' : 'threw'] = observe(error);
    }
    if (trace.stepsLeft < 0) return [{ unfinished: OUT_OF_STEPS.reason }, undefined];
    const changed = args.map((arg, index) => /** @type {const} */ ([index, before[index] && observe(arg)])).filter(([index, after]) => after && stringify(after) !== before[index]);
    if (changed.length) seen.arguments = Object.fromEntries(changed);
    return [seen, value];
  }

  /**
   * @param {Call} call
   * @param {boolean} isTarget
   */
  async call({ callee, args: described, then, adopts }, isTarget) {
    const args = described.map((arg) => (arg.previous && typeof this.previous === 'string' ? this.previous : build(arg, this.find, 'callback')));
    if (!callee.load) trace.effects = [];
    const [seen, value] = await this.watch(() => this.invoke(callee, args, isTarget), args);
    this.previous = value;
    if (adopts && this.receiver && value instanceof this.receiver.constructor) this.receiver = value;
    const sample = (/** @type {string} */ text) => ({ method: null, args: [{ text }] });
    const isClosure = isTarget && typeof value === 'function' && !/^class\b/.test(Function.prototype.toString.call(value));
    const actions = then ?? (isClosure ? [sample('first'), sample('second')] : []);
    if (actions.length && 'returned' in seen) {
      const later = [];
      for (const { method, args } of actions) {
        const built = args.map((arg) => build(arg, this.find, 'callback'));
        later.push((await this.watch(() => act(value, method, built), built))[0]);
        await wait(PAUSE_MS);
      }
      seen.then = later;
      await wait(Infinity);
    }
    if (trace.effects.length) seen.effects = trace.effects;
    return seen;
  }
}

/**
 * @param {Loader} loader
 * @param {Batch} batch
 * @param {Case} input
 * @param {string[]} files
 */
async function runCase(loader, batch, input, files) {
  const setting = Object.fromEntries((input.setting ?? []).map(([name, value]) => [name, build(value, () => ({ owner: null, value: {} }), name)]));
  const begin = () => {
    sandbox.reset(batch.seed, setting);
    Object.assign(trace, { serial: trace.serial + 1, hits: [], draws: 0, effectsLength: 0, blocked: undefined, faked: undefined });
  };
  begin();
  trace.effects = [];
  view.hidden = loader.hidden;
  let modules;
  try {
    modules = await loadAll(loader, files);
  } catch (error) {
    const blocked = trace.blocked ?? (error instanceof TypeError ? trace.faked : undefined);
    return { fault: blocked ? { blocked } : { load: describe(error) } };
  }
  const loadHits = trace.hits;
  begin();
  trace.stepsLeft = STEPS;
  const run = new Run(loader, batch, modules);
  /** @type {Seen[]} */
  const calls = [];
  try {
    for (const call of input.calls) {
      const seen = await run.call(call, calls.length === input.target);
      if (call.callee.construct && calls.length < input.target && !('returned' in seen)) {
        return { fault: { [trace.blocked ? 'blocked' : 'setup']: trace.blocked ?? `the constructor failed: ${stringify(seen)}` } };
      }
      calls.push(seen);
      if (trace.stepsLeft < 0) break;
    }
    await quiet();
    if (clock.hasTimers()) await wait(Infinity);
    if (trace.effects.length) calls[calls.length - 1].effects = trace.effects;
  } catch (error) {
    if (!trace.blocked) return { fault: { setup: describe(error) } };
  }
  if (trace.blocked) return { fault: { blocked: trace.blocked } };
  return { calls, hits: trace.hits, loadHits, draws: trace.draws, heavy: trace.stepsLeft < STEPS * 0.95 };
}

module.exports = { runCase };
