// Serves batches of cases, for any number of worlds, until quietclash closes the pipe.
'use strict';
const { runCase } = require('./cases.cjs');
const { receive, send } = require('./channel.cjs');
const { Loader } = require('./loader.cjs');
const realm = require('./realm.cjs');
const sandbox = require('./sandbox.cjs');
const { uncaught } = require('./settle.cjs');

/** @type {Map<string, { loader: Loader, session: number, edits: import('./realm.cjs').Edits }>} */
const worlds = new Map();
const { exec } = RegExp.prototype;
const afterIo = setImmediate;
const MAX_PATTERNS = 12;

/** @param {string} id */
function worldOf(id) {
  let world = worlds.get(id);
  if (!world) {
    /** @type {Loader} */
    const loader = new Loader({ root: '/project', lenient: true, builtin: (name) => sandbox.builtin(name, () => loader.depth > 0) });
    worlds.set(id, (world = { loader, session: -1, edits: [] }));
  }
  return world;
}

/**
 * Notes the patterns that reject text, since code may build them where no parser sees them.
 * @param {Set<string>} patterns
 */
function watchPatterns(patterns) {
  RegExp.prototype.exec = function (/** @type {string} */ text) {
    const match = exec.call(this, text);
    if (!match && this.source[0] === '^' && this.source.length > 12 && patterns.size < MAX_PATTERNS) patterns.add(this.source);
    return match;
  };
}

async function serve() {
  process.on('unhandledRejection', uncaught).on('uncaughtException', uncaught);
  sandbox.install();
  realm.remember();
  let isPristine = true;
  for (;;) {
    const batch = receive();
    const world = worldOf(batch.world);
    /** @type {Set<string>} */
    const patterns = new Set();
    realm.apply(world.edits);
    if (batch.patterns) watchPatterns(patterns);
    const outcomes = [];
    for (const [index, input] of batch.cases.entries()) {
      if (batch.fresh || world.session !== batch.session) world.loader.modules.clear();
      world.session = batch.session;
      outcomes.push(await runCase(world.loader, batch, input, batch.files[index]));
    }
    if (batch.patterns) RegExp.prototype.exec = exec;
    await new Promise((done) => afterIo(done));
    world.edits = realm.restore();
    isPristine &&= world.edits.length === 0 && !world.loader.sharesModules;
    send({ done: { outcomes, patterns: [...patterns], loaded: [...world.loader.modules.keys()], pristine: isPristine } });
  }
}

module.exports = { serve };
