// From a team's model setting to the endpoint that serves it.

import { LRUCache } from 'lru-cache';
import OpenAI, { type ClientOptions } from 'openai';
import { REPLAY, type SingleModel } from '../schema/model.ts';
import { Problem, quote, suggest } from '../schema/problem.ts';
import type { ModelsSettings, Price, ProviderSettings } from '../schema/settings/providers.ts';
import { type Slots, slotsFor } from './slots.ts';

const TIMEOUT_SECONDS = 1200;
// Long, because reasoning models think in silence, and a local model may take minutes to read its prompt.
const IDLE_TIMEOUT_SECONDS = 300;
const CHAT_ONLY = ['stop', 'seed', 'frequency_penalty', 'presence_penalty'] as const;

const HOW_TO_CONFIGURE =
  'Set OPENAI_API_KEY (or OPENAI_BASE_URL, or the AZURE_OPENAI_* variables) and OPENAI_MODEL, in the environment or in .env. The `demo` team needs no model.';

export interface Endpoint {
  /** `provider/model`. */
  id: string;
  provider: string;
  name: string;
  slots: Slots;
  client: Client;
  /** Put before a path that Azure addresses by deployment. */
  deployment: string;
  api: 'chat' | 'responses';
  /** OpenAI's own models, on its servers or Azure's. */
  isOpenAi: boolean;
  price: Price | undefined;
  timeoutMs: number;
  idleMs: number;
}

interface Target {
  origin: string;
  path: string;
  method: 'POST';
  headers: Record<string, string>;
}

class Client extends OpenAI {
  readonly #targets = new LRUCache<string, Promise<Target>>({
    max: 100,
    memoMethod: async (path) => {
      const { url, req } = await this.buildRequest({ method: 'post', path, body: {} });
      const { origin, pathname, search } = new URL(url);
      return { origin, path: pathname + search, method: 'POST', headers: Object.fromEntries(req.headers) };
    },
  });

  constructor(options: ClientOptions) {
    super(options);
    // The SDK adds OPENAI_CUSTOM_HEADERS, which would send one provider's credentials to all.
    this._options.defaultHeaders = options.defaultHeaders;
  }

  /** The address and headers of a JSON request, which are the same whatever its body. */
  postTo(path: string): Promise<Target> {
    return this.#targets.memo(path);
  }
}

/** Gives a function that throws a problem which says what to set, if the model cannot be served. */
export function createProviders({
  providers,
  default_provider,
  prices,
}: ModelsSettings): (model: SingleModel) => Endpoint {
  const names = Object.keys(providers);
  const known = new Map(
    Object.entries(providers).map(([name, settings]) => [
      name,
      {
        settings,
        client: clientFor(settings),
        slots: slotsFor(settings.calls_at_once),
        official: /(?:^|\.)api\.openai\.com$/.test(new URL(settings.base_url).hostname),
      },
    ]),
  );
  const priced = new Map(Object.entries(prices));

  return (model) => {
    const providerName = model.provider ?? default_provider ?? names[0];
    if (!providerName) throw unusable(`No model provider is set up. ${HOW_TO_CONFIGURE}`);
    const provider = known.get(providerName);
    if (!provider) {
      throw unusable(
        `There is no provider ${quote(providerName)}; add it under \`providers\` in plenum.yaml.${suggest(providerName, [...names, REPLAY])}`,
      );
    }
    const { settings, client, slots, official } = provider;
    const name = model.name ?? settings.model;
    if (!name) {
      const variable = settings.type === 'azure' ? 'AZURE_OPENAI_DEPLOYMENT' : 'OPENAI_MODEL';
      throw unusable(
        `No model is named. Give the team a \`model\`, or set ${variable}, or \`providers.${providerName}.model\` in plenum.yaml.`,
      );
    }

    const id = `${providerName}/${name}`;
    const chatOnly = CHAT_ONLY.find((setting) => model[setting] !== undefined);
    const api = model.api ?? settings.api ?? (official && !chatOnly ? 'responses' : 'chat');
    if (api === 'responses' && chatOnly)
      throw unusable(`The Responses API has no \`${chatOnly}\`. Remove it, or set \`api: chat\` on the model.`);
    return {
      id,
      provider: providerName,
      slots,
      name,
      client,
      api,
      deployment: azureVersion(settings) ? `/deployments/${encodeURIComponent(name)}` : '',
      isOpenAi: official || settings.type === 'azure',
      price: priced.get(id) ?? priced.get(name),
      timeoutMs: 1000 * (model.timeout_seconds ?? settings.timeout_seconds ?? TIMEOUT_SECONDS),
      idleMs: 1000 * (model.idle_timeout_seconds ?? settings.idle_timeout_seconds ?? IDLE_TIMEOUT_SECONDS),
    };
  };
}

function unusable(detail: string): Problem {
  return new Problem(400, 'model_not_configured', detail);
}

/** A dated version means Azure's deployment URLs; anything else, its v1 API. */
function azureVersion({ type, api_version = '' }: ProviderSettings): string | undefined {
  return type === 'azure' && /^\d{4}-/.test(api_version) ? api_version : undefined;
}

function clientFor(settings: ProviderSettings): Client {
  const { api_key, type, headers } = settings;
  const version = azureVersion(settings);
  const url = new URL(settings.base_url);
  // People paste the address of a call as often as the base.
  const path = url.pathname.replace(/(?:\/chat\/completions)?\/*$/, '');
  const base = type === 'azure' ? `${path.replace(/\/openai(?:\/.*)?$/, '')}/openai${version ? '' : '/v1'}` : path;
  // Every option is given, since the SDK fills the rest from the environment.
  return new Client({
    baseURL: url.origin + base,
    apiKey: api_key ?? 'none',
    adminAPIKey: null,
    organization: null,
    project: null,
    maxRetries: 0,
    logLevel: 'off',
    defaultQuery: type === 'azure' ? { 'api-version': version } : Object.fromEntries(url.searchParams),
    defaultHeaders: {
      ...((type === 'azure' || !api_key) && { authorization: null }),
      ...(type === 'azure' && api_key && { 'api-key': api_key }),
      ...headers,
    },
  });
}
