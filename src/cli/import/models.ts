// Model settings. Addresses and keys belong to the server, so a team keeps only which models share a provider.
import { isDeepStrictEqual } from 'node:util';
import { listOf } from '../../schema/fields.ts';
import type { ModelSettings, ModelSpec } from '../../schema/model.ts';
import { isAgent, type Team } from '../../schema/team.ts';
import type { Source } from './source.ts';

export const SET_UP_A_PROVIDER = 'A team holds no address or key. Set them on a provider: see docs/configuration.md.';

/** Gives each distinct `identity` a name of its own: `stem`, `stem_2` and so on, each followed by `ending`. */
export type Namer = (stem: string, identity: unknown, ending?: string) => string;

export function createNamer(): Namer {
  const known = new Map<string, Map<string, string>>();
  return (stem, identity, ending = '') => {
    const names = known.get(stem + ending) ?? new Map<string, string>();
    const key = JSON.stringify([identity]);
    const name = names.get(key) ?? (names.size ? `${stem}_${names.size + 1}` : stem) + ending;
    known.set(stem + ending, names.set(key, name));
    return name;
  };
}

/** The parameters that go by OpenAI's names. */
export function samplingOf(source: Source): ModelSettings {
  const stop = source.at('stop');
  const stops = listOf(stop.settle().value) as string[];
  return {
    temperature: source.at('temperature').number(),
    top_p: source.at('top_p').number(),
    max_tokens: source.at('max_tokens').number(),
    frequency_penalty: source.at('frequency_penalty').number(),
    presence_penalty: source.at('presence_penalty').number(),
    seed: source.at('seed').number(),
    stop: stops.length ? stops : undefined,
    reasoning_effort: source.at('reasoning_effort').text(),
  };
}

type Holder = { model?: ModelSpec };

/** With one provider, the server's default stands for it. A model that everyone uses is said once. */
export function tidyModels(team: Team): void {
  const holders = holdersIn(team).filter(({ model }) => model !== undefined);
  const models = holders.map(({ model }) => model as ModelSettings);
  const served = models.filter(({ provider }) => provider !== 'replay');
  if (new Set(served.map(({ provider }) => provider)).size === 1) for (const model of served) delete model.provider;
  const specs = models.map((model) => (model.name && Object.keys(model).length === 1 ? model.name : model));
  const shared = specs.every((spec) => isDeepStrictEqual(spec, specs[0]));
  for (const [index, holder] of holders.entries()) holder.model = shared ? undefined : specs[index];
  if (shared) team.model = specs[0];
}

function holdersIn(team: Team): Holder[] {
  const seats = team.participants.flatMap((seat): Holder[] =>
    seat.type === 'team' ? holdersIn(seat.team) : isAgent(seat) ? [seat] : [],
  );
  return [team, ...seats, (team.selection ?? {}) as Holder, team.result ?? {}];
}
