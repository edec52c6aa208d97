// The model layer alone, against a scripted endpoint, with all that it reports written down.
import { createModels } from '../../src/models/models.ts';
import { ModelsSettings } from '../../src/schema/settings/providers.ts';
import { chunk, startEndpoint } from '../support/endpoint.ts';

export const KEY = 'sk-harness-0123456789';
export const DONE = 'data: [DONE]\n\n';
export const HELLO = [
  { role: 'system', content: 'You are Ada.' },
  { role: 'user', content: 'Hello' },
];
export const LOOKUP = { name: 'lookup', description: 'Looks up.', parameters: { type: 'object' } };

export const finish = (reason = 'stop') => chunk({}, reason);
export const calls = (...fragments) => chunk({ tool_calls: fragments });
export const frames = (...parts) => ({
  raw: (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(parts.join('')),
});
/** Sends the frames, and leaves the response to `then`. */
export const opening = (parts, then = (_response) => {}) => ({
  raw: (response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(parts.join(''), () => then(response)),
});
/** An error that asks for no pause before the next attempt. */
export const refusal = (status, json) => ({ status, json, headers: { 'retry-after-ms': '0' } });
export const failure = (status, error) => refusal(status, { error });

/** The request that follows a reply with calls, as the conversation would make it. */
export function afterCalls(reply, before = HELLO) {
  const made = reply.calls.map((call, index) => ({ ...call, id: `ours${before.length}000${index}`, arguments: {} }));
  const results = made.map(({ id }) => ({ role: 'tool', callId: id, content: 'found' }));
  return [...before, { role: 'assistant', content: reply.text, calls: made, echo: reply.echo }, ...results];
}

export function recorder(signal = new AbortController().signal, whenWanted = (read) => read()) {
  const seen = { shown: '', reasoning: '', attempts: [] };
  const io = {
    signal,
    live: {
      text: (text) => Object.assign(seen, { shown: seen.shown + text }),
      reasoning: (text) => Object.assign(seen, { reasoning: seen.reasoning + text }),
      restart: () => Object.assign(seen, { shown: '' }),
      whenWanted,
    },
    beforeAttempt: async () => {},
    afterAttempt: (attempt) => seen.attempts.push(attempt),
    readFile: async (id) => Buffer.from(id),
  };
  return { seen, io };
}

/** The model `m` plays `steps`. `call` gives the reply's fields or `error`, and what was reported on the way. */
export async function modelPlaying(steps, { provider = {}, prices = {} } = {}) {
  const endpoint = await startEndpoint();
  const { requests } = endpoint.script('m', steps);
  const providers = { test: { base_url: endpoint.url, api_key: KEY, ...provider } };
  const models = createModels(ModelsSettings.parse({ providers, prices }), [KEY]);

  async function call({ model = {}, signal = undefined, watcher = recorder(signal), ...request } = {}) {
    const { seen, io } = watcher;
    const whole = { messages: HELLO, ordinal: 0, ...request, model: { name: 'm', ...model } };
    return { ...(await models.call(whole, io).catch((error) => ({ error }))), ...seen };
  }
  return { endpoint, requests, call, bodies: () => requests.map(({ body }) => body) };
}
