// Lines of JSON to and from quietclash. Reads block, so that `require` can wait for a module's code.
'use strict';
const { readSync, writeSync } = require('node:fs');

const { parse, stringify } = JSON;
const { from, concat } = Buffer;
const exit = /** @type {(status: number) => never} */ (/** @type {any} */ (process).reallyExit.bind(process));
const chunk = Buffer.allocUnsafeSlow(1 << 16);
/** Marks the runner's own lines, among whatever a test's child processes print. */
const MARK = '\u0001';

/**
 * quietclash sends one line and then waits, so a read never runs into the next.
 * @returns {any}
 */
function receive() {
  const parts = [];
  for (;;) {
    const count = readSync(0, chunk, 0, chunk.length, null);
    if (count === 0) exit(0);
    const isLast = chunk[count - 1] === 10;
    if (isLast && parts.length === 0) return parse(chunk.toString('utf8', 0, count));
    parts.push(from(chunk.subarray(0, count)));
    if (isLast) return parse(concat(parts).toString());
  }
}

/** @param {object} message */
function send(message) {
  const line = from(`${MARK}${stringify(message)}\n`);
  for (let sent = 0; sent < line.length; ) sent += writeSync(1, line, sent);
}

/**
 * @param {object} question
 * @returns {any}
 */
function ask(question) {
  send(question);
  return receive();
}

module.exports = { ask, exit, receive, send };
