// AutoGen's teams, and the agents that hold one.
import { ORCHESTRATOR } from '../../../chat/names.ts';
import { placeholdersIn } from '../../../chat/template.ts';
import { LIMITS } from '../../../schema/limits.ts';
import { quote } from '../../../schema/problem.ts';
import type { Selection } from '../../../schema/selection.ts';
import { isAgent, type Participant, type Team } from '../../../schema/team.ts';
import { createNamer, type Namer } from '../models.ts';
import { namesFor } from '../names.ts';
import { defused, literalText } from '../prose.ts';
import type { Source } from '../source.ts';
import { authorsShown, roleOf } from './agent.ts';
import { type Component, componentOf, type Scope } from './component.ts';
import { type Flow, flowOf, graphOf } from './graph.ts';
import { handoffsOf, targetOf } from './handoffs.ts';
import { contextOf, modelOf } from './model.ts';
import { conditionOf, joined, turnsAllowedBy } from './termination.ts';

const DEFAULT_MAX_TURNS = 20;
const STRATEGIES = new Map<string, Selection['type']>([
  ['RoundRobinGroupChat', 'round_robin'],
  ['SelectorGroupChat', 'selector'],
  ['Swarm', 'swarm'],
  ['GraphFlow', 'graph'],
  ['MagenticOneGroupChat', 'magentic'],
]);
const PLACEHOLDERS = { roles: 'participants', participants: 'candidates', history: 'history' };
/** A field, or all the text up to the next one. */
const FORMAT_PART = /\{(roles|participants|history)\}|(?:[^{]+|\{\{)+/g;

export function autogenTeam(source: Source): Team {
  const component = componentOf(source);
  const { kind, config } = component;
  const nameOf = createNamer();
  if (STRATEGIES.has(kind) || config.has('participants')) return teamOf(component, nameOf);
  if ((source.at('component_type').text() ?? 'agent') !== 'agent') {
    throw source.fault(`${quote(kind)} is not a team or an agent`);
  }
  const type = strategyFor('round_robin', [component]);
  const { participants } = seatsOf([component], type, nameOf);
  return { participants, selection: type === 'swarm' ? { type } : undefined, mentions: false };
}

/** A lone agent that hands off to a person is a swarm of one. */
function strategyFor(declared: Selection['type'], [first, ...others]: Component[]): Selection['type'] {
  return declared === 'round_robin' && !others.length && first?.config.at('handoffs').given ? 'swarm' : declared;
}

function teamOf({ kind, config, source }: Component, nameOf: Namer): Team {
  const declared = STRATEGIES.get(kind);
  if (!declared) throw source.fault(`${quote(kind)} is not one of: ${[...STRATEGIES.keys()].join(', ')}`);
  config.ignore('emit_team_events', 'model_client_streaming');
  const listed = config.at('participants').items();
  const flow = declared === 'graph' ? flowOf(config.at('graph')) : undefined;
  const members = listed.map(componentOf).filter((member) => {
    const idle = flow && !flow.reached.has(nameIn(member).requiredText());
    return !idle || member.source.drop('No run of the graph can reach it.');
  });
  const strategy = strategyFor(declared, members);
  const seated = seatsOf(members, strategy, nameOf);
  const { participants } = seated;

  const own = conditionOf(config.at('termination_condition'), { ...seated, strategy });
  const turns = config.at('max_turns').number();
  // Plenum's `max_turns` starts again at each human turn. AutoGen's counts them and goes on.
  const countsPeople = turns !== undefined && members.some(({ kind }) => kind === 'UserProxyAgent');
  const termination = countsPeople
    ? joined('any', [own ?? [], { type: 'max_messages' as const, count: turns + 1 }].flat())
    : own;
  const max_turns = turnLimit(config.at('max_turns'), turnsAllowedBy(own), flow);

  const [name, description] = [config.at('name').text(), config.at('description').text()];
  const label = source.at('label').text() ?? kind;
  return {
    name: [name, label].find((each) => each !== undefined && each !== kind),
    description: description ?? (label === kind ? undefined : source.at('description').text()),
    participants,
    selection: selectionOf(strategy, config, seated, flow, max_turns ?? DEFAULT_MAX_TURNS),
    termination,
    max_turns,
    mentions: false,
  };
}

/** AutoGen has no limit by default. `allowed` is the most turns that the termination allows anyway. */
function turnLimit(source: Source, allowed: number, flow: Flow | undefined): number | undefined {
  const turns = source.number();
  // AutoGen counts turns that are taken side by side as one.
  const graphEnds = flow && flow.longest < Infinity && flow.longest <= (turns ?? Infinity);
  if (turns !== undefined && !graphEnds) {
    if (flow?.forks) source.note('Turns taken side by side now count one each.');
    return turns;
  }
  const needed = graphEnds ? flow.reached.size : allowed;
  if (needed <= LIMITS.turns) return needed > DEFAULT_MAX_TURNS ? needed : undefined;
  source.note(`There was no limit on turns, and now it is ${DEFAULT_MAX_TURNS}. Raise it if the team needs more.`);
  return DEFAULT_MAX_TURNS;
}

function selectionOf(
  type: Selection['type'],
  config: Source,
  scope: Scope,
  flow: Flow | undefined,
  turns: number,
): Selection {
  if (flow) return graphOf(flow, scope);
  if (type === 'selector') {
    config.at('max_selector_attempts').ignoreIf(3);
    return {
      type,
      model: modelOf(config.at('model_client'), scope),
      prompt: promptOf(config.at('selector_prompt')),
      allow_repeat: config.at('allow_repeated_speaker').flag() || undefined,
      allow_end: false,
      context: contextOf(config.at('model_context')),
    };
  }
  if (type !== 'magentic') return { type: type === 'swarm' ? type : 'round_robin' };
  config
    .at('final_answer_prompt')
    .drop('The orchestrator has its own. To reword its answer, set `result.instructions`.');
  const max_stalls = Math.max(1, config.at('max_stalls').number() ?? 3);
  // AutoGen plans again for as long as it has turns.
  return {
    type,
    model: modelOf(config.at('model_client'), scope),
    max_stalls,
    max_replans: Math.ceil(turns / max_stalls),
  };
}

/** From Python's `str.format`, where a doubled brace is a literal one. */
function promptOf(source: Source): string | undefined {
  const prompt = source
    .text()
    ?.replace(FORMAT_PART, (text, field?: keyof typeof PLACEHOLDERS) =>
      field ? `{{${PLACEHOLDERS[field]}}}` : defused(text.replace(/([{}])\1/g, '$1'), source, () => true),
    );
  if (prompt && !placeholdersIn(prompt).includes('history'))
    source.note('It has no {history}, so Plenum adds the conversation after it.');
  return prompt;
}

const nameIn = ({ config }: Component): Source => config.at('name');

const innermost = (member: Component): Component =>
  member.kind === 'MessageFilterAgent' ? innermost(componentOf(member.config.at('wrapped_agent'))) : member;

function seatsOf(
  members: Component[],
  strategy: Selection['type'],
  nameOf: Namer,
): Scope & { participants: Participant[]; handoffs: Source[] } {
  const lists = members.map((member) => innermost(member).config.at('handoffs'));
  if (strategy !== 'swarm') for (const list of lists) list.drop('Only the agents of a swarm hand off.');
  const handoffs = strategy === 'swarm' ? lists.flatMap((list) => list.items()) : [];
  // A handoff may go to someone outside the team, for whom the application answers.
  const outsiders = new Map(handoffs.map(targetOf).map((target) => [target.requiredText(), target]));
  for (const member of members) outsiders.delete(nameIn(member).requiredText());
  const names = namesFor(
    [...members.map(nameIn), ...outsiders.values()],
    strategy === 'magentic' ? [ORCHESTRATOR] : [],
  );
  const scope = { names, nameOf };

  const seats = members.map((member, index) => {
    const seat = seatOf(member, names.get(nameIn(member).requiredText()) ?? '', scope);
    const list = strategy === 'swarm' && lists[index];
    return list && isAgent(seat) ? { ...seat, handoffs: handoffsOf(list, seat.name, scope) } : seat;
  });
  const people = [...outsiders.keys()].map((name): Participant => ({ name: names.get(name) ?? name, type: 'human' }));
  return { ...scope, participants: [...seats, ...people], handoffs };
}

function seatOf(member: Component, name: string, scope: Scope): Participant {
  const { kind, config, source } = member;
  config.ignore('name');
  if (STRATEGIES.has(kind)) {
    source.note("The outer team sees one message from it, with each agent's last words, and counts it as one.");
    return { name, type: 'team', team: { ...teamOf(member, scope.nameOf), name: undefined } };
  }
  const description = config.at('description').text();
  if (kind === 'UserProxyAgent') return { name, type: 'human', description };
  if (kind === 'SocietyOfMindAgent') {
    const asked = [literalText(config.at('instruction')), literalText(config.at('response_prompt'))].filter(Boolean);
    const result = {
      instructions: asked.join('\n\n') || 'Answer the request from what was said, without mentioning the discussion.',
      model: modelOf(config.at('model_client'), scope),
    };
    if (contextOf(config.at('model_context'))) config.at('model_context').drop("Set `context` on the team's agents.");
    return {
      name,
      type: 'team',
      description,
      team: { ...teamOf(componentOf(config.at('team')), scope.nameOf), result },
    };
  }
  if (kind !== 'MessageFilterAgent') return { name, description, ...roleOf(member, scope) };
  const seat = seatOf(componentOf(config.at('wrapped_agent')), name, scope);
  if (isAgent(seat)) return { ...seat, context: { ...seat.context, from: authorsShown(config.at('filter'), scope) } };
  return config.at('filter').drop('Only an agent has a `context`.') ?? seat;
}
