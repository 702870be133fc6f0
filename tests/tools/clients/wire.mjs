// The vendors' streaming formats, for scripted models. Loading this outside a loopback-only network is an error.
import { networkInterfaces } from 'node:os';

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('run this in a loopback-only network namespace');

let id = 0;

function stream(response, events) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [type, fields] of Object.entries(events)) {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  }
  response.end();
}

/** Anthropic's Messages API: a reply that makes `call`, or else ends the turn with `text`. */
export function streamMessage(response, model, call, text) {
  id += 1;
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = call
    ? [
        { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ];
  stream(response, {
    message_start: { message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage } },
    content_block_start: { index: 0, content_block: block },
    content_block_delta: { index: 0, delta },
    content_block_stop: { index: 0 },
    message_delta: { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    message_stop: {},
  });
}

/** OpenAI's Responses API. */
export function streamResponse(response, text) {
  id += 1;
  const item = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] };
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  stream(response, {
    'response.created': { response: { id: `resp_${id}` } },
    'response.output_item.done': { item },
    'response.completed': { response: { id: `resp_${id}`, usage } },
  });
}

/** Google's Gemini API. */
export function candidates(text) {
  return { candidates: [{ content: { role: 'model', parts: [{ text }] }, finishReason: 'STOP' }] };
}
