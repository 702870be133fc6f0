// Runs one `claude -p` session against a scripted model, and prints what happened as JSON.
//
//   node session.mjs TURNS CLAUDE_ARGUMENT...
//
// TURNS is a JSON list of tool calls, `{name, input}`, that the model makes in order before it stops.
// The output is `{init, requests}`: Claude Code's start-up event, and each request that the model received.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('run this in a loopback-only network namespace');

const [script, ...claudeArguments] = process.argv.slice(2);
const turns = JSON.parse(script);
const requests = [];

/** The Messages API events of a reply that makes `call`, or ends the turn. */
function reply(model, call) {
  const id = requests.length;
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = call
    ? [
        { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Finished.' },
      ];
  return Object.entries({
    message_start: { message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage } },
    content_block_start: { index: 0, content_block: block },
    content_block_delta: { index: 0, delta },
    content_block_stop: { index: 0 },
    message_delta: { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    message_stop: {},
  });
}

const model = createServer(async (request, response) => {
  if (request.url.split('?')[0] !== '/v1/messages') return response.writeHead(404).end('{}');
  const body = await json(request);
  // Requests that offer no tools are housekeeping, such as naming the session.
  const isTurn = body.tools?.length > 0;
  if (isTurn) requests.push(body);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [type, fields] of reply(body.model, isTurn ? turns.shift() : undefined)) {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  }
  response.end();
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
