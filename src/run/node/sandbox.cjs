// The surroundings that probed code sees: effects are recorded and never performed. The kernel enforces the same.
'use strict';
const time = require('./clock.cjs');
const { record } = require('./observe.cjs');
const { block, trace, unavailable } = require('./trace.cjs');

const HARMLESS = `assert assert/strict async_hooks buffer constants diagnostics_channel domain events path path/posix
  path/win32 punycode querystring readline readline/promises stream stream/consumers stream/promises stream/web
  string_decoder sys url util util/types zlib`.split(/\s+/);
const real = process;

/** @type {(name: string) => (...args: unknown[]) => true} */
const recorder = (name) => (...args) => (record(name, args), true);

/** @param {string} name */
function outputStream(name) {
  const stream = { write: recorder(`${name}.write`), isTTY: false, columns: 80, on: () => stream, once: () => stream, emit: () => false };
  return stream;
}

/** Thrown in place of ending the process. */
class Exit extends Error {}

const ignore = () => fakeProcess;
/** @type {Record<string, any>} */
const fakeProcess = {
  ...{ version: real.version, versions: real.versions, platform: real.platform, arch: real.arch, release: real.release },
  ...{ pid: 1, title: 'node', execPath: '/usr/bin/node', argv: ['node', 'main'], execArgv: [], env: {}, features: {} },
  ...{ on: ignore, once: ignore, off: ignore, removeListener: ignore, emitWarning: ignore, emit: () => false, listeners: () => [] },
  stdout: outputStream('stdout'),
  stderr: outputStream('stderr'),
  stdin: unavailable('it reads standard input', () => false),
  cwd: () => '/project',
  umask: () => 0o22,
  uptime: () => time.clock.elapsed() / 1000,
  memoryUsage: () => ({ rss: 0, heapTotal: 0, heapUsed: 0 }),
  hrtime: Object.assign(() => [0, time.clock.elapsed() * 1e6], { bigint: () => BigInt(time.clock.elapsed()) * 1000000n }),
  nextTick: real.nextTick,
  chdir: recorder('process.chdir'),
  kill: recorder('process.kill'),
  /** @param {unknown} status */
  exit(status = 0) {
    throw Object.assign(new Exit('process.exit'), { status });
  },
  [Symbol.toStringTag]: 'process',
};

const fakeConsole = Object.fromEntries(
  'log info warn error debug trace table dir group groupEnd time timeEnd assert count'.split(' ').map((name) => [name, recorder(`console.${name}`)]),
);
const fakePerformance = { now: time.clock.elapsed, timeOrigin: 0, mark() {}, measure() {} };

/** @param {any} bytes */
function fillRandom(bytes) {
  for (let index = 0; index < bytes.length; index++) bytes[index] = time.random() * 2 ** 32;
  return bytes;
}

function fakeCrypto() {
  const crypto = require('node:crypto');
  const randomUUID = () => 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => Math.floor(time.random() * 16).toString(16));
  const webcrypto = { randomUUID, getRandomValues: fillRandom, subtle: crypto.subtle };
  /** @type {(size: number, done?: Function) => Buffer} */
  const randomBytes = (size, done) => (done ? done(null, randomBytes(size)) : fillRandom(Buffer.alloc(size)));
  /** @type {(low: number, high?: number) => number} */
  const randomInt = (low, high) => (high === undefined ? randomInt(0, low) : low + Math.floor(time.random() * (high - low)));
  return { ...crypto, ...webcrypto, webcrypto, randomBytes, randomInt, randomFillSync: fillRandom };
}

/** @type {Record<string, () => unknown>} */
const FAKES = {
  process: () => fakeProcess,
  console: () => fakeConsole,
  crypto: fakeCrypto,
  perf_hooks: () => ({ performance: fakePerformance }),
  timers: () => time.functions,
  'timers/promises': () => ({ setTimeout: time.sleep, setImmediate: time.sleep }),
  tty: () => ({ isatty: () => false }),
  os: () => {
    const answers = { platform: real.platform, arch: real.arch, type: 'Linux', release: '1.0.0', hostname: 'host', homedir: '/home/user', tmpdir: '/tmp', cpus: [{}], availableParallelism: 1, endianness: 'LE' };
    const functions = Object.entries(answers).map(([name, answer]) => [name, () => answer]);
    return { EOL: '\n', constants: require('node:os').constants, ...Object.fromEntries(functions) };
  },
  fs: () => require('./files.cjs').fs,
  'fs/promises': () => require('./files.cjs').fs.promises,
  child_process: () => require('./outside.cjs').commands,
  http: () => require('./outside.cjs').http('http'),
  https: () => require('./outside.cjs').http('https'),
  net: () => require('./outside.cjs').net(),
};

/** @type {Map<string, unknown>} */
const builtins = new Map();

/**
 * @param {string} name
 * @param {() => boolean} isLoading
 */
function builtin(name, isLoading) {
  if (HARMLESS.includes(name)) return require(`node:${name}`);
  if (!FAKES[name]) return unavailable(`probes may not use node:${name}`, isLoading);
  if (!builtins.has(name)) builtins.set(name, FAKES[name]());
  return builtins.get(name);
}

/** @param {string} name */
function storage(name) {
  /** @type {Map<string, string>} */
  const items = new Map();
  stores.push(items);
  return {
    getItem: (/** @type {string} */ key) => items.get(key) ?? trace.setting.file ?? null,
    setItem: (/** @type {string} */ key, /** @type {unknown} */ value) => void (record(`${name}.setItem`, [key, value]), items.set(key, String(value))),
    removeItem: (/** @type {string} */ key) => void (record(`${name}.removeItem`, [key]), items.delete(key)),
  };
}

/** @type {{ clear(): void }[]} What a case may have written. */
const stores = [];

function install() {
  time.install();
  const globals = { process: fakeProcess, console: fakeConsole, performance: fakePerformance, localStorage: storage('localStorage'), sessionStorage: storage('sessionStorage') };
  const fetch = (/** @type {any[]} */ ...args) => require('./outside.cjs').fetch(args[0], args[1]);
  const WebSocket = function () {
    block('probes may not open sockets');
  };
  for (const [name, value] of Object.entries({ ...globals, fetch, WebSocket })) {
    // Redefining one of Node's lazy globals would load it first.
    Reflect.deleteProperty(globalThis, name);
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
  Object.defineProperty(globalThis, 'crypto', { get: () => /** @type {any} */ (builtin('crypto', () => false)).webcrypto, configurable: true });
}

/**
 * @param {number} seed
 * @param {Record<string, any>} setting
 */
function reset(seed, setting) {
  time.reset(seed);
  stores.forEach((store) => store.clear());
  trace.setting = setting;
  fakeProcess.env = { ...setting.env };
}

module.exports = { builtin, install, reset, stores };
