// A file system in memory, over the world's own files.
'use strict';
const { constants } = require('node:fs');
const { dirname, resolve } = require('node:path');
const { ask } = require('./channel.cjs');
const { functions: timers } = require('./clock.cjs');
const { record } = require('./observe.cjs');
const { stores } = require('./sandbox.cjs');
const { block, trace } = require('./trace.cjs');

/** @typedef {Buffer | string[] | null} Entry A file, a folder's names, or nothing. */

/** @type {Map<string, Entry>} */
const written = new Map();
stores.push(written);

/** @param {any} path */
const absolute = (path) => resolve('/project', path instanceof URL ? decodeURIComponent(path.pathname) : path);

/**
 * @param {string} path
 * @returns {Entry}
 */
function stored(path) {
  if (written.has(path)) return written.get(path) ?? null;
  const { base64, names, blocked } = ask({ ask: 'file', path });
  if (blocked) block(blocked);
  return base64 === undefined ? (names ?? null) : Buffer.from(base64, 'base64');
}

/**
 * @param {any} given
 * @returns {Entry}
 */
function entry(given) {
  const path = absolute(given);
  const found = stored(path);
  if (found && !Array.isArray(found)) return found;
  const inside = [...written.keys()].filter((it) => it.startsWith(`${path}/`)).map((it) => it.slice(path.length + 1).split('/')[0]);
  const names = [...new Set([...(found ?? []), ...inside])].filter((name) => written.get(`${path}/${name}`) !== null);
  if (found || names.length) return names.sort();
  // The case may say what any other file holds.
  return written.has(path) || trace.setting.file === undefined ? null : Buffer.from(String(trace.setting.file));
}

/**
 * @param {string} action
 * @param {any} path
 */
function existing(action, path) {
  const found = entry(path);
  if (found) return found;
  throw Object.assign(new Error(`ENOENT: no such file or directory, ${action} '${path}'`), { code: 'ENOENT' });
}

/** @param {Entry} found */
const kindOf = (found) => ({ isFile: () => found instanceof Buffer, isDirectory: () => Array.isArray(found), isSymbolicLink: () => false });

/** @param {string} name */
const remover = (name) => (/** @type {any} */ path) => {
  record(name, [absolute(path)]);
  for (const inside of [absolute(path), ...written.keys()]) if (`${inside}/`.startsWith(`${absolute(path)}/`)) written.set(inside, null);
};

/** @type {Record<string, (...args: any[]) => any>} */
const operations = {
  readFile(path, options) {
    const encoding = options?.encoding ?? (typeof options === 'string' ? options : undefined);
    const bytes = Buffer.from(/** @type {Buffer} */ (existing('open', path)));
    return encoding ? bytes.toString(encoding) : bytes;
  },
  writeFile(path, data) {
    record('fs.writeFile', [absolute(path), String(data)]);
    written.set(absolute(path), Buffer.from(data));
  },
  appendFile(path, data) {
    record('fs.appendFile', [absolute(path), String(data)]);
    written.set(absolute(path), Buffer.from(`${stored(absolute(path)) ?? ''}${data}`));
  },
  readdir(path, options) {
    const found = existing('scandir', path);
    const names = Array.isArray(found) ? found : [];
    return options?.withFileTypes ? names.map((name) => ({ name, ...kindOf(entry(`${absolute(path)}/${name}`)) })) : names;
  },
  stat(path, options) {
    if (options?.throwIfNoEntry === false && !entry(path)) return undefined;
    const found = existing('stat', path);
    return { ...kindOf(found), size: found.length, mode: 0o644, mtime: new Date(), mtimeMs: Date.now() };
  },
  lstat: (path, options) => operations.stat(path, options),
  access: (path) => void existing('access', path),
  realpath: (path) => (existing('realpath', path), absolute(path)),
  mkdir(path) {
    for (let folder = absolute(path); folder !== '/' && !stored(folder); folder = dirname(folder)) written.set(folder, []);
  },
  mkdtemp: (prefix) => (operations.mkdir(`${prefix}000000`), `${prefix}000000`),
  copyFile: (from, to) => operations.writeFile(to, operations.readFile(from)),
  rename(from, to) {
    record('fs.rename', [absolute(from), absolute(to)]);
    written.set(absolute(to), existing('rename', from)).set(absolute(from), null);
  },
  chmod: (path, mode) => record('fs.chmod', [absolute(path), mode]),
  unlink: remover('fs.unlink'),
  rm: remover('fs.rm'),
  rmdir: remover('fs.rm'),
};

/** @type {Record<string, any>} */
const known = { constants, existsSync: (/** @type {any} */ path) => entry(path) !== null };
/** @type {Record<string, any>} */
const promises = { constants };
for (const [name, operate] of Object.entries(operations)) {
  known[`${name}Sync`] = operate;
  promises[name] = async (/** @type {any[]} */ ...args) => operate(...args);
  known[name] = (/** @type {any[]} */ ...args) => {
    const done = args.pop();
    promises[name](...args).then((/** @type {unknown} */ result) => timers.setImmediate(done, null, result), (/** @type {unknown} */ error) => timers.setImmediate(done, error));
  };
}

/** @param {Record<string, any>} module */
const refusingTheRest = (module) =>
  new Proxy(module, {
    get: (_, name) =>
      typeof name === 'symbol' || name in module || name === 'then' || name[0] === '_'
        ? module[/** @type {string} */ (name)]
        : function () {
            block(`probes do not simulate fs.${name}`);
          },
  });

known.promises = refusingTheRest(promises);
module.exports = { fs: refusingTheRest(known) };
