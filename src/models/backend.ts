// What the two wire formats have in common.
import type { Echo } from '../schema/entries.ts';
import type { JsonObject } from '../schema/fields.ts';
import type { Attachment } from '../schema/message.ts';
import type { SingleModel } from '../schema/model.ts';
import type { ModelRequest, PromptCall, Reply } from './model.ts';
import type { Endpoint } from './providers.ts';
import type { Quirk } from './quirks.ts';
import type { ReplyText } from './think.ts';
import type { Progress } from './transport.ts';

export interface Exchange {
  request: ModelRequest;
  model: SingleModel;
  endpoint: Endpoint;
  quirks: ReadonlySet<Quirk>;
  /** What stands for each image in the body, by file id. */
  images: Map<string, string>;
}

export interface Tokens {
  input: number;
  output: number;
  cached: number;
}

export interface ReplyReader {
  read(event: never): Progress;
  tokens(): Tokens | undefined;
  /** All but the text, once the reply has finished. */
  reply(signal: AbortSignal): Promise<Omit<Reply, 'text'>>;
}

export interface Backend {
  path(endpoint: Endpoint): string;
  body(exchange: Exchange): object;
  reader(endpoint: Endpoint, text: ReplyText, model: SingleModel): ReplyReader;
}

/** Marks an echo with its maker, since no other model may be sent it. */
export function signed(fields: JsonObject, { id, api }: Endpoint): Echo {
  return { ...fields, by: `${api} ${id}` };
}

export function ownEcho(echo: Echo | undefined, { id, api }: Endpoint): JsonObject | undefined {
  if (echo?.by !== `${api} ${id}`) return undefined;
  const { by, ...fields } = echo;
  return fields;
}

/** Gives a call the id that this model gave it, unless that is missing or was used before; else our own. */
export function callIds(endpoint: Endpoint): { assign(call: PromptCall): string; of(id: string): string } {
  const assigned = new Map<string, string>();
  const used = new Set<unknown>([undefined, '', 'null']);
  return {
    assign({ id, echo }) {
      const theirs = ownEcho(echo, endpoint)?.id;
      const chosen = typeof theirs === 'string' && !used.has(theirs) ? theirs : id;
      used.add(chosen);
      assigned.set(id, chosen);
      return chosen;
    },
    of: (id) => assigned.get(id) ?? id,
  };
}

/** A user message's text and image URLs. An image that cannot be shown is noted in the text. */
export function withImages(
  content: string,
  attached: Attachment[] = [],
  { images, quirks }: Exchange,
): { text: string; urls: string[] } {
  const refused = quirks.has('no_images') || quirks.has('bad_image');
  const urls = refused ? [] : attached.flatMap(({ id }) => images.get(id) ?? []);
  const unseen = attached.filter(({ id }) => refused || !images.has(id)).map(({ name }) => name);
  return { text: unseen.length ? `${content}\n\n[You cannot see these images: ${unseen.join(', ')}]` : content, urls };
}

/** The strictest JSON mode that the endpoint has not refused. Both modes can only give an object. */
export function jsonMode({ request, quirks }: Exchange): 'json_schema' | 'json_object' | undefined {
  if (request.outputSchema?.type !== 'object') return undefined;
  if (!quirks.has('no_json_schema')) return 'json_schema';
  return quirks.has('no_json_object') ? undefined : 'json_object';
}
