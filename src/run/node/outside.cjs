// Requests and commands: each is recorded, and gets the answer that the case's setting holds.
'use strict';
const { EventEmitter } = require('node:events');
const { functions: timers } = require('./clock.cjs');
const { record } = require('./observe.cjs');
const { block, trace } = require('./trace.cjs');

const answerText = () => JSON.stringify(trace.setting.response ?? {});

/** @param {any} headers */
function headerRecord(headers) {
  const entries = headers?.[Symbol.iterator] ? [...headers] : Object.entries(headers ?? {});
  return Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), String(value)]));
}

/**
 * Records a request in parts, so that a new parameter and a new field are seen as additions.
 * @param {string} call
 * @param {string} address
 * @param {any} options
 */
function recordRequest(call, address, { method = 'GET', headers, body }) {
  const [url, query] = address.split(/\?(.*)/s);
  const isJson = typeof body === 'string' && /^[{[]/.test(body);
  try {
    body = isJson ? JSON.parse(body) : body;
  } catch {
    // It only looked like JSON.
  }
  record(call, [{ method: method.toUpperCase(), url, query: query?.split('&') ?? [], headers: headerRecord(headers), body }]);
}

/**
 * @param {any} resource
 * @param {any} [options]
 */
async function fetch(resource, options) {
  const url = String(resource?.url ?? resource);
  recordRequest('fetch', url, options ?? (resource?.url ? { method: resource.method, headers: resource.headers } : {}));
  const status = trace.setting.status ?? 200;
  const headers = new Map([['content-type', 'application/json']]);
  const response = { url, status, ok: status < 300, statusText: '', headers, clone: () => response };
  const text = async () => answerText();
  return Object.assign(response, { text, json: async () => JSON.parse(answerText()), arrayBuffer: async () => new ArrayBuffer(0) });
}

function silentStream() {
  const stream = Object.assign(new EventEmitter(), { setEncoding: () => stream, resume: () => stream, pipe: () => stream, write: () => true, end() {} });
  return stream;
}

/** @param {string} scheme */
function http(scheme) {
  /** @param {any[]} args */
  function request(...args) {
    const options = Object.assign({}, ...args.filter((arg) => arg?.constructor === Object));
    const given = args.find((arg) => typeof arg === 'string' || arg instanceof URL);
    const url = String(given ?? `${scheme}://${options.hostname ?? options.host}${options.port ? `:${options.port}` : ''}${options.path ?? '/'}`);
    const headers = headerRecord(options.headers);
    let body = '';
    const sent = Object.assign(new EventEmitter(), {
      setHeader: (/** @type {string} */ name, /** @type {unknown} */ value) => void (headers[name.toLowerCase()] = String(value)),
      setTimeout: () => sent,
      destroy: () => sent,
      write: (/** @type {unknown} */ chunk) => Boolean((body += chunk)),
      end(chunk = '') {
        recordRequest(`${scheme}.request`, url, { method: options.method, headers, body: body + chunk });
        const response = Object.assign(silentStream(), { statusCode: trace.setting.status ?? 200, headers: {} });
        timers.setImmediate(() => [sent.emit('response', response), response.emit('data', Buffer.from(answerText())), response.emit('end')]);
      },
    });
    return sent.once('response', args.find((arg) => typeof arg === 'function') ?? (() => {}));
  }
  /** @param {any[]} args */
  function get(...args) {
    const sent = request(...args);
    sent.end();
    return sent;
  }
  const { METHODS, STATUS_CODES, IncomingMessage, ServerResponse, Agent } = require('node:http');
  return { METHODS, STATUS_CODES, IncomingMessage, ServerResponse, Agent, request, get, createServer };
}

function createServer() {
  const server = Object.assign(new EventEmitter(), { listen: (/** @type {unknown} */ port) => (record('server.listen', [port]), server), close: () => server });
  return server;
}

function net() {
  const { isIP, isIPv4, isIPv6 } = require('node:net');
  const connect = function () {
    block('probes may not open sockets');
  };
  return { isIP, isIPv4, isIPv6, createServer, connect, createConnection: connect, Socket: connect };
}

/** @param {string} name */
function command(name) {
  /** @param {any[]} args */
  const note = (...args) => record(`child_process.${name}`, args.filter((arg) => typeof arg !== 'function'));
  if (name.endsWith('Sync')) {
    return (/** @type {any[]} */ ...args) => (note(...args), name === 'spawnSync' ? { status: 0, stdout: '', stderr: '', output: [] } : '');
  }
  /** @param {any[]} args */
  function start(...args) {
    note(...args);
    const child = Object.assign(new EventEmitter(), { stdin: silentStream(), stdout: silentStream(), stderr: silentStream(), kill: () => true, unref() {} });
    const done = args.find((arg) => typeof arg === 'function');
    timers.setImmediate(() => [child.stdout.emit('end'), child.stderr.emit('end'), child.emit('exit', 0, null), child.emit('close', 0, null), done?.(null, '', '')]);
    return child;
  }
  const promised = async (/** @type {any[]} */ ...args) => (note(...args), { stdout: '', stderr: '' });
  return Object.assign(start, { [Symbol.for('nodejs.util.promisify.custom')]: promised });
}

const commands = Object.fromEntries(['exec', 'execFile', 'spawn', 'fork', 'execSync', 'execFileSync', 'spawnSync'].map((name) => [name, command(name)]));

module.exports = { commands, fetch, http, net };
