// Model clients and model contexts.
import type { Context } from '../../../schema/context.ts';
import type { ModelSettings } from '../../../schema/model.ts';
import { quote } from '../../../schema/problem.ts';
import { SET_UP_A_PROVIDER, samplingOf } from '../models.ts';
import type { Source } from '../source.ts';
import { componentOf, type Scope } from './component.ts';

const PROVIDERS = new Map([
  ['OpenAIChatCompletionClient', 'openai'],
  ['AzureOpenAIChatCompletionClient', 'azure'],
  ['AnthropicChatCompletionClient', 'anthropic'],
  ['OllamaChatCompletionClient', 'ollama'],
]);
const ADDRESS = ['base_url', 'azure_endpoint', 'host'];
const ACCESS = ['api_key', 'api_version', 'azure_ad_token', 'azure_ad_token_provider', 'default_headers', 'headers'];

export function modelOf(client: Source, scope: Scope): ModelSettings | undefined {
  if (!client.given) return undefined;
  const { kind, config } = componentOf(client);
  if (kind === 'ChatCompletionCache') {
    client.note('Replies are not cached.');
    config.ignore('store');
    return modelOf(config.at('client'), scope);
  }
  // Plenum finds out what a model can do, and always labels authors in the text.
  config.ignore('model_capabilities', 'add_name_prefixes', 'include_name_in_message', 'stream_options');
  config.at('follow_redirects').ignoreIf(true);
  const vision = config.at('model_info').settle().at('vision').flag();
  if (kind === 'ReplayChatCompletionClient') return { provider: 'replay', replies: repliesOf(config) };

  const address = ADDRESS.map((key) => config.at(key).value).join('');
  // A model at an address of its own must not end up at OpenAI's.
  const known = kind === 'OpenAIChatCompletionClient' && address ? undefined : PROVIDERS.get(kind);
  const provider = scope.nameOf(known ?? 'custom', address);
  for (const key of [...ADDRESS, ...ACCESS]) config.at(key).drop(SET_UP_A_PROVIDER);
  if (kind !== 'OpenAIChatCompletionClient') {
    client.note(`${quote(kind)} needs a provider with an OpenAI-compatible address.`);
  }
  const ollama = config.at('options');
  const sampling = samplingOf(ollama.given ? ollama : config);
  const stops = config.at('stop_sequences').items();
  const model = config.at('model').text();
  // To Ollama, a negative number means no limit.
  const predicted = ollama.at('num_predict').number() ?? -1;
  return {
    provider,
    name: config.at('azure_deployment').text() ?? model,
    ...sampling,
    max_tokens: sampling.max_tokens ?? (predicted < 0 ? undefined : predicted),
    stop: stops.length ? stops.map((stop) => stop.settle().value as string) : sampling.stop,
    vision,
    // Its HTTP client's timeout is for each read, not for the whole call.
    idle_timeout_seconds: config.at('timeout').number(),
  };
}

function repliesOf(config: Source): string[] {
  const replies = config.at('chat_completions').items();
  return replies.flatMap((reply) =>
    typeof reply.value === 'string' ? (reply.text() ?? '') : (reply.drop('Only text replies are replayed.') ?? []),
  );
}

export function contextOf(source: Source): Context | undefined {
  if (!source.given) return undefined;
  const { kind, config } = componentOf(source);
  config.at('initial_messages').drop("Give them as the session's first `messages`.");
  switch (kind) {
    case 'UnboundedChatCompletionContext':
      return undefined;
    case 'BufferedChatCompletionContext':
      return { last: config.at('buffer_size').requiredNumber() };
    case 'HeadAndTailChatCompletionContext':
      config.at('head_size').drop("Of the start, Plenum keeps the run's first message.");
      return { last: config.at('tail_size').requiredNumber() };
    case 'TokenLimitedChatCompletionContext': {
      // These serve only to count. With no limit it trims to the model's own, as Plenum always does.
      config.ignore('model_client', 'tool_schema');
      const max_tokens = config.at('token_limit').number();
      return max_tokens === undefined ? undefined : { max_tokens };
    }
    default:
      return source.drop(`Plenum has no ${quote(kind)}.`);
  }
}
