// What a valid team may still lack on this server: models, prices, tools, documents and variables.
import { placeholdersIn, valueAt } from '../chat/template.ts';
import { conditionsIn } from '../chat/validate.ts';
import type { Models } from '../models/models.ts';
import type { JsonObject } from '../schema/fields.ts';
import { type ModelSettings, type ModelSpec, overlay, REPLAY, withFallbacks } from '../schema/model.ts';
import { type Fault, messageOf, type Path, Problem } from '../schema/problem.ts';
import { isAgent, selectionOf, type Team } from '../schema/team.ts';
import type { Catalog } from '../tools/catalog.ts';

export interface Lack extends Fault {
  code: string;
}

interface Server {
  models: Models;
  tools: Catalog;
  /** Throws if the file is missing or cannot be read. */
  openKnowledge(file: string): Promise<unknown>;
}

export async function lacksOf(team: Team, server: Server): Promise<Lack[]> {
  const lacks = await lacksIn(team, server, { at: [], model: {}, costLimited: false });
  // Every agent of a team may lack the same thing.
  return [...new Map(lacks.toReversed().map((lack) => [lack.message, lack])).values()].reverse();
}

async function lacksIn(
  team: Team,
  server: Server,
  outer: { at: Path; model: ModelSettings; costLimited: boolean },
): Promise<Lack[]> {
  const lacks: Lack[] = [];
  const model = overlay(outer.model, team.model);
  const conditions = conditionsIn(team);
  const costLimited = outer.costLimited || conditions.some(({ leaf }) => leaf.type === 'token_usage' && leaf.cost);
  const lack = (code: string, path: Path, message: string | undefined): void => {
    if (message) lacks.push({ code, path: [...outer.at, ...path], message });
  };

  function needsModel(spec: ModelSpec | undefined, owner: Path, { hosted = false } = {}): void {
    const path = spec ? [...owner, 'model'] : ['model'];
    for (const each of withFallbacks(overlay(model, spec))) {
      try {
        if (each.provider === REPLAY) continue;
        if (each.replies) throw new Error('`replies` are used only with `provider: replay`');
        const { id, name, price, api } = server.models.endpointOf(each);
        if (costLimited && !price)
          lack(
            'price_not_configured',
            path,
            `a cost limit needs a price for ${name}. Add it under \`prices\` in plenum.yaml.`,
          );
        if (hosted && api !== 'responses')
          lack('tool_not_configured', path, `hosted tools need the Responses API. Set \`api: responses\` for ${id}.`);
      } catch (error) {
        lack(error instanceof Problem ? error.code : 'model_not_configured', path, messageOf(error));
      }
    }
  }

  const selection = selectionOf(team);
  if (selection.type === 'selector' || selection.type === 'magentic') needsModel(selection.model, ['selection']);
  for (const { leaf, path } of conditions) if (leaf.type === 'judge') needsModel(leaf.model, path);
  if (team.result?.instructions) needsModel(team.result.model, ['result']);

  for (const [index, seat] of team.participants.entries()) {
    const at = ['participants', index];
    if (seat.type === 'team')
      lacks.push(...(await lacksIn(seat.team, server, { at: [...outer.at, ...at, 'team'], model, costLimited })));
    if (!isAgent(seat)) continue;
    const { tools = [], knowledge = [] } = seat;
    needsModel(seat.model, at, { hosted: tools.some((tool) => typeof tool !== 'string' && tool.type === 'hosted') });
    for (const [place, tool] of tools.entries())
      lack('tool_not_configured', [...at, 'tools', place], await server.tools.lackOf(tool));
    for (const [place, file] of knowledge.entries()) {
      await server
        .openKnowledge(file)
        .catch((error) => lack('knowledge_unreadable', [...at, 'knowledge', place], messageOf(error)));
    }
  }
  return lacks;
}

export function missingVariables(team: Team, variables: JsonObject): Fault[] {
  const used = new Set(templatesIn(team).flatMap(placeholdersIn));
  return [...used]
    .filter((name) => name.startsWith('vars.') && (valueAt({ vars: variables }, name) ?? null) === null)
    .map((name) => ({
      path: ['variables', ...name.split('.').slice(1)],
      message: `is required, as the team uses {{${name}}}`,
    }));
}

function templatesIn(team: Team): string[] {
  const selection = selectionOf(team);
  const own = [
    team.background,
    team.result?.instructions,
    'prompt' in selection ? selection.prompt : undefined,
    ...conditionsIn(team).map(({ leaf }) => (leaf.type === 'judge' ? leaf.prompt : undefined)),
  ];
  const seats = team.participants.flatMap((seat) => {
    if (seat.type === 'team') return templatesIn(seat.team);
    if (!isAgent(seat)) return [];
    return [
      seat.instructions,
      ...(seat.tools ?? []).map((tool) =>
        typeof tool !== 'string' && 'bind' in tool ? JSON.stringify(tool.bind) : undefined,
      ),
    ];
  });
  return [...own, ...seats].filter((text) => text !== undefined);
}
