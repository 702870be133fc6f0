// Runs a command with every provider pointed at a scripted model, and prints what happened as JSON.
//
//   node model.mjs RULES COMMAND ARGUMENT...
//
// RULES is a JSON list of `{when, replies}`. A request gets the next reply of the first rule whose `when` texts are
// all in its path or body, and the last reply repeats. A reply is `{answer}` (an object), `{text}`, `{status}` (an
// HTTP error) or `{hang: true}`, after `delay` milliseconds if it has any.
// The output is `{status, stdout, stderr, requests, abandoned}`; the last counts hung requests that are still open.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as read } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

import { candidates, streamMessage, streamResponse } from './wire.mjs';

const [script, command, ...commandArguments] = process.argv.slice(2);
const rules = JSON.parse(script);
const requests = [];
const hung = new Set();

function send(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/json', 'retry-after': '0' }).end(JSON.stringify(body));
}

const server = createServer(async (request, response) => {
  const [path, raw] = [request.url, await read(request)];
  if (request.method !== 'POST' || !/\/v1\/messages(\?|$)|\/responses|enerateContent/.test(path)) {
    return send(response, 404, {});
  }
  const body = JSON.parse(raw);
  requests.push({ path, key: request.headers['x-api-key'], body });
  const replies = rules.find((rule) => rule.when.every((part) => (path + raw).includes(part)))?.replies;
  const reply = (replies?.length > 1 ? replies.shift() : replies?.[0]) ?? { status: 400 };
  await sleep(reply.delay ?? 0);
  if (reply.hang) return hung.add(response.on('close', () => hung.delete(response)));
  if (reply.status) {
    const message = reply.status === 429 ? 'Rate limit reached' : 'The scripted model refuses';
    return send(response, reply.status, { type: 'error', error: { type: 'error', code: reply.status, message } });
  }

  const text = reply.text ?? JSON.stringify(reply.answer);
  if (path.includes('/responses')) return streamResponse(response, text);
  if (path.includes(':generateContent')) return send(response, 200, candidates(text));
  if (path.includes(':streamGenerateContent')) {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.end(`data: ${JSON.stringify(candidates(text))}\n\n`);
  }
  if (!body.stream) return send(response, 200, { content: [{ type: 'text', text }], stop_reason: 'end_turn' });
  streamMessage(response, body.model, reply.answer && { name: 'StructuredOutput', input: reply.answer }, text);
});
await once(server.listen(Number(process.env.MODEL_PORT), '127.0.0.1'), 'listening');

const address = `http://127.0.0.1:${server.address().port}`;
const env = { ...process.env, ANTHROPIC_BASE_URL: address, GOOGLE_GEMINI_BASE_URL: address };
for (const vendor of ['ANTHROPIC', 'GEMINI', 'CODEX']) env[`${vendor}_API_KEY`] = 'made-up';

const child = spawn(command, commandArguments, { env, stdio: ['inherit', 'pipe', 'pipe'] });
const [stdout, stderr, [status]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, 'exit')]);
// A killed client's connection closes a moment after it.
for (let waits = 0; hung.size > 0 && waits < 100; waits++) await sleep(20);
server.close().closeAllConnections();
console.log(JSON.stringify({ status, stdout, stderr, requests, abandoned: hung.size }));
