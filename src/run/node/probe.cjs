// Serves batches of cases, for any number of worlds, until quietclash closes the pipe.
'use strict';
const { runCase } = require('./cases.cjs');
const { receive, send } = require('./channel.cjs');
const { Loader } = require('./loader.cjs');
const realm = require('./realm.cjs');
const sandbox = require('./sandbox.cjs');
const { uncaught } = require('./settle.cjs');
const { trace } = require('./trace.cjs');

/** @type {Map<string, { loader: Loader, session: number, isWritten: boolean, edits: import('./realm.cjs').Edits }>} */
const worlds = new Map();
const { exec } = RegExp.prototype;
const afterIo = setImmediate;
const MAX_PATTERNS = 12;
/** In characters of compiled code. From here, loading costs several times what a case does. */
const LARGE_PROGRAM = 40000;

/** @param {string} id */
function worldOf(id) {
  let world = worlds.get(id);
  if (!world) {
    /** @type {Loader} */
    const loader = new Loader({ root: '/project', lenient: true, builtin: (name) => sandbox.builtin(name, () => loader.depth > 0) });
    worlds.set(id, (world = { loader, session: -1, isWritten: false, edits: [] }));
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
      const { loader } = world;
      const isReusable = batch.writers && loader.size > LARGE_PROGRAM && !world.isWritten && !input.setting && !input.calls[input.target].callee.load;
      if ((batch.fresh && !isReusable) || world.session !== batch.session) loader.forget();
      const outcome = await runCase(loader, batch, input, batch.files[index]);
      world.session = batch.session;
      world.isWritten = batch.writers?.some((/** @type {number} */ writer) => trace.hits.includes(writer)) ?? true;
      outcomes.push(outcome);
    }
    if (batch.patterns) RegExp.prototype.exec = exec;
    await new Promise((done) => afterIo(done));
    world.edits = realm.restore();
    isPristine &&= world.edits.length === 0 && !world.loader.sharesModules;
    send({ done: { outcomes, patterns: [...patterns], loaded: [...world.loader.modules.keys()], pristine: isPristine } });
  }
}

module.exports = { serve };
