// One request to one endpoint, with its usage recorded however it ends.
import { LIMITS } from '../schema/limits.ts';
import type { Price } from '../schema/settings/providers.ts';
import { estimateTokens, type Usage } from '../schema/usage.ts';
import type { Backend, Exchange, Tokens } from './backend.ts';
import { chatReader } from './chat-reply.ts';
import { chatBody } from './chat-request.ts';
import { ModelFailure } from './failure.ts';
import type { ModelIo, Reply } from './model.ts';
import type { Payload } from './payload.ts';
import { responsesReader } from './responses-reply.ts';
import { responsesBody } from './responses-request.ts';
import { replyText } from './think.ts';
import { postForEvents } from './transport.ts';

const REPLY_CHARS = 2 * LIMITS.messageChars;

export const BACKENDS: Record<'chat' | 'responses', Backend> = {
  chat: { path: ({ deployment }) => `${deployment}/chat/completions`, body: chatBody, reader: chatReader },
  responses: { path: () => '/responses', body: responsesBody, reader: responsesReader },
};

export async function attempt(
  { endpoint, request, model, quirks, images }: Exchange,
  payload: Payload,
  io: ModelIo,
): Promise<Reply> {
  const backend = BACKENDS[endpoint.api];
  const text = replyText(io.live);
  const reader = backend.reader(endpoint, text, model);
  await io.beforeAttempt();
  let reply: Reply | undefined;
  try {
    await postForEvents(endpoint, backend.path(endpoint), payload, io, (event) => {
      if (text.size() > REPLY_CHARS)
        throw new ModelFailure('model_refused', `its reply ran past ${REPLY_CHARS} characters`);
      return reader.read(event);
    });
    reply = { text: text.end(), ...(await reader.reply(io.signal)) };
    return reply;
  } catch (error) {
    // Aborted text is kept as an interrupted message. A failed attempt's is taken back.
    if (io.signal.aborted) text.end();
    else if (text.size()) io.live?.restart();
    throw error;
  } finally {
    const reported = reader.tokens();
    // A request that was refused outright costs nothing. One that was aborted may have been read.
    const billed = reply || text.size() || io.signal.aborted;
    const guess = (): Tokens => ({
      input: estimateTokens(JSON.stringify([request.messages, request.tools])),
      output: estimateTokens(text.all() + (reply?.calls ?? []).map((call) => call.name + call.arguments).join('')),
      cached: 0,
    });
    const usage = usageOf(reported ?? (billed ? guess() : { input: 0, output: 0, cached: 0 }), endpoint.price);
    const variant = quirks.size || images.size ? { quirks: [...quirks], images: [...images.keys()] } : undefined;
    io.afterAttempt({
      provider: endpoint.provider,
      variant,
      model: endpoint.name,
      usage: { ...usage, estimated: !reported && !!billed },
      reply,
    });
  }
}

function usageOf(tokens: Tokens, price: Price | undefined): Omit<Usage, 'estimated'> {
  const [stated = 0, output = 0, cached = 0] = [tokens.input, tokens.output, tokens.cached].map((count) =>
    Math.max(0, Math.round(count) || 0),
  );
  // More cached tokens than input shows a provider that counts them apart.
  const input = cached > stated ? stated + cached : stated;
  const cost =
    price &&
    ((input - cached) * price.input + cached * (price.cached_input ?? price.input) + output * price.output) / 1e6;
  return { input_tokens: input, output_tokens: output, cached_tokens: cached, model_calls: 1, cost: cost ?? null };
}
