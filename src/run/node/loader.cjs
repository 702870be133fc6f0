// Loads one world's modules. quietclash resolves and compiles each, so nothing is ever read from a checkout.
'use strict';
const { compileFunction } = require('node:vm');
const { ask } = require('./channel.cjs');
const { checkpoints, trace, unavailable } = require('./trace.cjs');

/**
 * @typedef {object} Source What quietclash knows of a specifier.
 * @property {string} [builtin]
 * @property {string} [missing] why a package cannot be had
 * @property {string} [error]
 * @property {string} path
 * @property {'code' | 'json' | 'asset'} kind
 * @property {number} unit
 * @property {string} [code] sent once for each unit
 * @property {boolean} strict
 * @property {boolean} dependency
 * @property {boolean} legacyDecorators
 * @property {string | null} jsxSource the package that its markup is for, unless that is React
 * @property {number} first
 * @property {number} checkpoints
 * @property {string[]} hidden members that its classes declare private
 *
 * @typedef {object} Module
 * @property {any} exports
 * @property {((name: string) => unknown)[]} scopes
 * @property {Map<string, any>} kept
 * @property {boolean} [isLoading]
 * @property {Promise<unknown>} [pending] its top-level `await`
 *
 * @typedef {object} Host
 * @property {string} root where the world appears
 * @property {(name: string) => unknown} builtin
 * @property {boolean} lenient whether a missing package gets a stand-in
 * @property {Map<string, unknown>} [provided] packages that the runner plays itself
 */

const PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname', '$$hit', '$$scope', '$$keep', '$$meant']
  .concat('babelHelpers', ['exports', 'import', 'dynamic_import', 'exportAll', 'import_meta'].map((it) => `__vite_ssr_${it}__`));

/** @type {Map<number, { run: Function, hit: Function, text: string, exportsNames: boolean, decorates: boolean }>} */
const units = new Map();
/** @type {WeakMap<object, object>} */
const namespaces = new WeakMap();

/** Interrupts the importers of a module that is still awaiting, to be tried again afterwards. */
class Awaiting {
  /** @param {Promise<unknown>} done */
  constructor(done) {
    this.done = done;
  }
}

/**
 * @param {Source} source
 * @param {string} filename
 */
function compile({ code = '', strict }, filename) {
  /** @param {string} keyword */
  const wrap = (keyword) =>
    compileFunction(`return (${keyword} () {${strict ? "'use strict';" : ''}${code}\n}).call(${strict ? '' : 'exports'})`, PARAMETERS, { filename });
  try {
    return wrap('function');
  } catch (error) {
    if (!code.includes('await')) throw error;
    return wrap('async function');
  }
}

/**
 * What `import` sees of a CommonJS module.
 * @param {any} exports
 */
function namespaceOf(exports) {
  if (Object(exports) !== exports) return { default: exports };
  if (exports.__esModule) return exports;
  if (!namespaces.has(exports)) {
    /** @type {ProxyHandler<object>} */
    const handler = {
      get: (_, key) => (key === 'default' ? exports : exports[key]),
      has: (_, key) => key in exports,
      ownKeys: () => Object.keys(exports),
      getOwnPropertyDescriptor: (_, key) =>
        key in exports ? { value: exports[key], enumerable: true, configurable: true } : undefined,
    };
    namespaces.set(exports, new Proxy({}, handler));
  }
  return namespaces.get(exports);
}

/**
 * @template {object} T
 * @param {T} error
 */
function meant(error) {
  trace.meant.add(error);
  return error;
}

class Loader {
  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    /** @type {Map<string, Source>} */
    this.sources = new Map();
    /** @type {Map<string, Module>} */
    this.modules = new Map();
    /** @type {Map<string, Module>} Kept from case to case: they are slow to load, and alike in every world. */
    this.dependencies = new Map();
    /** @type {Set<string>} */
    this.hidden = new Set();
    this.depth = 0;
    /** How much of the project's code is loaded. */
    this.size = 0;
    /** Whether it has loaded a module that outlives a case, and so could carry state to the next. */
    this.sharesModules = false;
    /** @type {Map<string, string>} For a module in a cycle of imports, the one that imports it while it loads. */
    this.cycles = new Map();
  }

  /** Lets the project's modules load afresh. */
  forget() {
    this.modules.clear();
    this.size = 0;
  }

  /**
   * Loads a module from outside any other, waiting for each top-level `await` on the way.
   * @param {string} from
   * @param {string} specifier
   * @returns {Promise<Module>}
   */
  async enter(from, specifier) {
    for (;;) {
      try {
        return this.load(from, specifier);
      } catch (error) {
        if (!(error instanceof Awaiting)) throw error;
        await error.done;
      }
    }
  }

  /**
   * @param {string} from
   * @param {string} specifier
   * @returns {Source}
   */
  find(from, specifier) {
    const key = `${from}\0${specifier}`;
    let source = this.sources.get(key);
    if (!source) {
      source = /** @type {Source} */ (ask({ ask: 'module', from, specifier: specifier.replace(this.host.root, '/project') }));
      this.sources.set(key, source);
      source.hidden?.forEach((name) => this.hidden.add(name));
    }
    return source;
  }

  /**
   * @param {string} from
   * @param {string} specifier
   * @returns {Module}
   */
  load(from, specifier) {
    /** @type {(exports: unknown) => Module} */
    const holding = (exports) => ({ exports, scopes: [], kept: new Map() });
    if (this.host.provided?.has(specifier)) return holding(this.host.provided.get(specifier));
    const source = this.find(from, specifier);
    this.sharesModules ||= source.dependency || Boolean(source.builtin);
    if (source.builtin) return holding(this.host.builtin(source.builtin));
    // A package tries its optional dependencies, and expects to be told.
    if (source.missing && this.host.lenient && !from.includes('node_modules/')) {
      return holding(unavailable(source.missing, () => this.depth > 0));
    }
    if (source.missing || source.error) throw Object.assign(new Error(source.missing ?? source.error), { code: 'MODULE_NOT_FOUND' });

    const registry = source.dependency ? this.dependencies : this.modules;
    let module = registry.get(source.path);
    if (!module) {
      registry.set(source.path, (module = { ...holding({}), isLoading: true }));
      this.depth++;
      try {
        this.evaluate(source, module);
      } catch (error) {
        registry.delete(source.path);
        throw error;
      } finally {
        this.depth--;
        module.isLoading = false;
      }
    } else if (module.isLoading && !this.cycles.has(source.path)) {
      this.cycles.set(source.path, from);
    }
    if (module.pending) throw new Awaiting(module.pending);
    return module;
  }

  /**
   * @param {Source} source
   * @param {Module} module
   */
  evaluate(source, module) {
    const filename = `${this.host.root}/${source.path}`;
    if (source.kind === 'asset') {
      const isStyle = /\.(css|s[ac]ss|less|styl)$/.test(filename);
      module.exports = isStyle ? new Proxy({}, { get: (_, key) => (key === '__esModule' || key === 'then' ? undefined : key) }) : `/${source.path}`;
      return;
    }
    let unit = units.get(source.unit);
    if (!unit) {
      const run = source.kind === 'code' ? compile(source, filename) : () => {};
      const text = source.code ?? '';
      const [exportsNames, decorates] = [text.includes('__vite_ssr_export'), text.includes('babelHelpers')];
      units.set(source.unit, (unit = { run, hit: checkpoints(source.first, source.checkpoints), text, exportsNames, decorates }));
    }
    if (source.kind === 'json') {
      module.exports = JSON.parse(unit.text);
      return;
    }
    const { exports } = module;
    const dirname = filename.slice(0, filename.lastIndexOf('/'));
    if (!source.dependency) this.size += unit.text.length;
    if (unit.exportsNames) Object.defineProperty(exports, '__esModule', { value: true });
    /** @param {string} specifier */
    const imported = (specifier) => namespaceOf(this.load(source.path, specifier).exports);
    const finished = unit.run(
      exports, this.requireFrom(source.path), module, filename, dirname, unit.hit,
      (/** @type {Module['scopes'][0]} */ scope) => module.scopes.push(scope),
      (/** @type {string} */ name, /** @type {unknown} */ value) => (module.kept.set(name, value), value),
      meant,
      unit.decorates && require('./decorators.cjs').helpers(source.legacyDecorators),
      exports,
      (/** @type {string} */ specifier) => (/^(node:)?module$/.test(specifier) ? this.moduleBuiltin(source.path) : imported(specifier)),
      (/** @type {unknown} */ specifier) => this.enter(source.path, String(specifier)).then((it) => namespaceOf(it.exports)),
      (/** @type {any} */ all) => {
        for (const key of Object.keys(all)) {
          if (key === 'default' || Object.hasOwn(exports, key)) continue;
          Object.defineProperty(exports, key, { enumerable: true, configurable: true, get: () => all[key] });
        }
      },
      { url: `file://${filename}`, filename, dirname, env: {} },
    );
    if (source.strict && finished instanceof Promise) module.pending = finished.then(() => (module.pending = undefined));
  }

  /** @param {string} from */
  requireFrom(from) {
    /** @param {string} specifier */
    const require = (specifier) => this.load(from, specifier).exports;
    /** @param {string} specifier */
    require.resolve = (specifier) => `${this.host.root}/${this.find(from, specifier).path}`;
    require.cache = {};
    return require;
  }

  /** @param {string} from */
  moduleBuiltin(from) {
    return namespaceOf({ builtinModules: require('node:module').builtinModules, createRequire: () => this.requireFrom(from) });
  }
}

module.exports = { Loader };
