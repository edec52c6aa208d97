import type { EntryOf } from '../schema/entries.ts';
import type { SentRequest } from '../schema/inspection.ts';
import { REPLAY, withFallbacks } from '../schema/model.ts';
import { BACKENDS } from './attempt.ts';
import type { ModelRequest } from './model.ts';
import type { Models } from './models.ts';
import type { Quirk } from './quirks.ts';

/** The body that a logged attempt sent for `request`. */
export function bodyOf(
  request: ModelRequest,
  { variant }: EntryOf<'model.called'>,
  models: Models,
): Pick<SentRequest, 'api' | 'body'> {
  const model = withFallbacks(request.model)[variant?.fallback ?? 0] ?? {};
  if (model.provider === REPLAY) return { api: REPLAY, body: { messages: request.messages, tools: request.tools } };
  const endpoint = models.endpointOf(model);
  const images = new Map(variant?.images?.map((id) => [id, id]));
  const quirks = new Set(variant?.quirks as Quirk[] | undefined);
  return { api: endpoint.api, body: { ...BACKENDS[endpoint.api].body({ request, model, endpoint, quirks, images }) } };
}
