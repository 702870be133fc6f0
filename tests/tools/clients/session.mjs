// Runs one `claude -p` session against a scripted model, and prints what happened as JSON.
//
//   node session.mjs TURNS CLAUDE_ARGUMENT...
//
// TURNS is a JSON list of tool calls, `{name, input}`, that the model makes in order before it stops.
// The output is `{init, requests}`: Claude Code's start-up event, and each request that the model received.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';

import { streamMessage } from './wire.mjs';

const [script, ...claudeArguments] = process.argv.slice(2);
const turns = JSON.parse(script);
const requests = [];

const model = createServer(async (request, response) => {
  if (request.url.split('?')[0] !== '/v1/messages') return response.writeHead(404).end('{}');
  const body = await json(request);
  // Requests that offer no tools are housekeeping, such as naming the session.
  const isTurn = body.tools?.length > 0;
  if (isTurn) requests.push(body);
  streamMessage(response, body.model, isTurn ? turns.shift() : undefined, 'Finished.');
});
await once(model.listen(0, '127.0.0.1'), 'listening');

const session = promisify(execFile)('claude', [...claudeArguments, '--output-format', 'stream-json', '--verbose'], {
  env: { ...process.env, ANTHROPIC_BASE_URL: `http://127.0.0.1:${model.address().port}`, ANTHROPIC_API_KEY: 'made-up' },
  timeout: 120_000,
  maxBuffer: 1 << 26,
});
session.child.stdin.end();
const events = (await session).stdout.trim().split('\n').map((line) => JSON.parse(line));
model.close();
console.log(JSON.stringify({ init: events.find((event) => event.subtype === 'init'), requests }));
