// Measures what quietclash adds to a round of debate: `node benches/debate.mjs BINARY`.
// The providers are stand-ins that only sleep and answer, so everything past the slower one's sleep counts against us.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const [FAST_MS, SLOW_MS, RUNS] = [150, 250, 30];
const binary = resolve(process.argv[2] ?? 'target/release/quietclash');
const answer = JSON.stringify({ summary: 'A', assumptions: [], steps: ['B'], risks: [], issues: [], improvement: '' });
const standIns = {
  claude: `sleep ${FAST_MS / 1000}; echo '{"structured_output": ${answer}}'`,
  gemini: `sleep ${SLOW_MS / 1000}; echo '${JSON.stringify({ response: answer })}'`,
};

const home = mkdtempSync(join(tmpdir(), 'debate-'));
for (const [name, script] of Object.entries(standIns)) {
  writeFileSync(join(home, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
const added = Array.from({ length: RUNS }, () => {
  const started = performance.now();
  const output = execFileSync(binary, ['debate', 'plan', 'Anything', '--models', 'claude,gemini', '--json'], {
    env: { HOME: home, PATH: `${home}:/usr/bin:/bin` },
    encoding: 'utf8',
  });
  if (JSON.parse(output).ending !== 'consensus') throw new Error(output);
  // A round asks each provider twice: to propose, and to rebut.
  return performance.now() - started - 2 * SLOW_MS;
}).sort((one, other) => one - other);
rmSync(home, { recursive: true });
console.log(`added to a round: median ${added[RUNS / 2].toFixed(1)} ms, worst ${added[RUNS - 1].toFixed(1)} ms`);
