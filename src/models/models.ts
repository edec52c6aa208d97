// The model that the conversation is handed: it adapts to refusals, retries, and falls back.
import { setTimeout as sleep } from 'node:timers/promises';
import { REPLAY, type SingleModel, withFallbacks } from '../schema/model.ts';
import { Problem } from '../schema/problem.ts';
import { redact } from '../schema/redact.ts';
import type { ModelsSettings } from '../schema/settings/providers.ts';
import { attempt, BACKENDS } from './attempt.ts';
import { ModelFailure } from './failure.ts';
import type { Model, ModelIo, ModelRequest, PromptMessage, Reply } from './model.ts';
import { imageUrl, payloadOf } from './payload.ts';
import { createProviders, type Endpoint } from './providers.ts';
import { isLasting, type Quirk, quirksShown } from './quirks.ts';
import { replay } from './replay.ts';

const ATTEMPTS = 4;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
const MESSAGE_CHARS = 2000;
/** The newest images of a request are sent, up to this many and this much. Providers refuse more. */
const IMAGES = { count: 20, bytes: 20 * 2 ** 20 };

export interface Models {
  call: Model;
  /** Throws a problem that says what to set, if the model cannot be served. */
  endpointOf(model: SingleModel): Endpoint;
  /** The text, less every key and secret. */
  scrub(text: string): string;
}

export function createModels(settings: ModelsSettings, secrets: string[]): Models {
  const endpointOf = createProviders(settings);
  const learnt = new Map<string, Quirk[]>();
  const scrub = (text: string): string => redact(text, secrets);

  async function callOne(model: SingleModel, request: ModelRequest, io: ModelIo): Promise<Reply> {
    const endpoint = endpointOf(model);
    const key = `${endpoint.api} ${endpoint.id}`;
    const quirks = new Set(learnt.get(key));
    const blind = model.vision === false || quirks.has('no_images');
    const { urls, files } = await imagesOf(blind ? [] : request.messages, io);
    const exchange = { request, model, endpoint, quirks, images: urls };
    for (let failures = 0; ; ) {
      const body = BACKENDS[endpoint.api].body(exchange);
      try {
        const reply = await endpoint.slots(io.signal, () => attempt(exchange, payloadOf(body, files), io));
        // Learnt only now, so that a refusal which we misread leaves no trace.
        if (quirks.size) learnt.set(key, [...quirks].filter(isLasting));
        return reply;
      } catch (error) {
        if (!(error instanceof ModelFailure)) throw error;
        const shown = quirksShown(error, body, quirks);
        for (const quirk of shown) quirks.add(quirk);
        if (shown.length) continue;
        const wait = error.retryAfterMs ?? FIRST_WAIT_MS * 2 ** failures * (1 - Math.random() / 4);
        if (error.kind !== 'model_unavailable' || ++failures === ATTEMPTS || wait > LONGEST_WAIT_MS) {
          // Cut only afterwards, since half a key would not be recognised.
          const words = scrub(error.message).slice(0, MESSAGE_CHARS);
          throw new Problem(502, error.kind, `The model ${endpoint.id} failed: ${words}`);
        }
        await sleep(wait, undefined, { signal: io.signal });
      }
    }
  }

  const call: Model = async (request, io) => {
    const failures: Problem[] = [];
    for (const [fallback, model] of withFallbacks(request.model).entries()) {
      const afterAttempt: ModelIo['afterAttempt'] = (made) =>
        io.afterAttempt({ ...made, variant: { ...made.variant, fallback } });
      try {
        return await (model.provider === REPLAY ? replay : callOne)(
          model,
          request,
          fallback ? { ...io, afterAttempt } : io,
        );
      } catch (error) {
        // Only the model's own failure is a reason to try another. A request that is too long is the caller's to shorten.
        if (!(error instanceof Problem) || !error.code.startsWith('model_')) throw error;
        failures.push(error);
      }
    }
    throw new Problem(
      502,
      failures.at(-1)?.code ?? 'model_unavailable',
      failures.map(({ message }) => message).join('\n'),
    );
  };

  return { call, endpointOf, scrub };
}

/** The images to send, by file id: what stands for each in the body, and its bytes. */
async function imagesOf(
  messages: PromptMessage[],
  io: ModelIo,
): Promise<{ urls: Map<string, string>; files: Map<string, Buffer> }> {
  const urls = new Map<string, string>();
  const files = new Map<string, Buffer>();
  let room = IMAGES.bytes;
  const attached = messages.flatMap((message) => (message.role === 'user' ? (message.images ?? []) : []));
  for (const { id, media_type, size } of attached.slice(-IMAGES.count).reverse()) {
    const bytes = size <= room && (await io.readFile(id));
    if (!bytes) continue;
    room -= size;
    urls.set(id, imageUrl(id, media_type));
    files.set(id, bytes);
  }
  return { urls, files };
}
