// Qwen-Agent's group: the `{background, agents}` that GroupChat takes, or GroupChat's own arguments around it.
import { posix } from 'node:path';
import { isObject } from '../../schema/fields.ts';
import type { ModelSettings } from '../../schema/model.ts';
import { quote } from '../../schema/problem.ts';
import type { Selection } from '../../schema/selection.ts';
import type { Participant, Team } from '../../schema/team.ts';
import type { BuiltinName, ToolSpec } from '../../schema/tool.ts';
import { createNamer, type Namer, SET_UP_A_PROVIDER, samplingOf } from './models.ts';
import { namesFor } from './names.ts';
import { literalText } from './prose.ts';
import type { Source } from './source.ts';

const DEFAULT_MAX_ROUND = 3;
const TOOLS = new Map<string, BuiltinName>([
  ['code_interpreter', 'code_interpreter'],
  ['python_executor', 'code_interpreter'],
  ['image_gen', 'image_gen'],
  ['web_search', 'web_search'],
  ['web_extractor', 'web_fetch'],
  ['doc_parser', 'files'],
  ['simple_doc_parser', 'files'],
  ['retrieval', 'files'],
]);

export function qwenTeam(root: Source): Team {
  const group = isObject(root.at('agents').value) ? root.at('agents') : root;
  const agents = group.at('agents').items();
  const names = namesFor(agents.map((agent) => agent.at('name')));
  const nameOf = createNamer();
  const participants = agents.map((agent) => seatOf(agent, names.get(agent.at('name').requiredText()) ?? '', nameOf));
  return {
    name: root.at('name').text(),
    description: root.at('description').text(),
    background: literalText(group.at('background')),
    model: modelOf(root.at('llm')),
    participants,
    selection: selectionOf(root.at('agent_selection_method'), participants),
    max_turns: root.at('max_round').number() ?? DEFAULT_MAX_ROUND,
  };
}

function selectionOf(source: Source, participants: Participant[]): Selection {
  const method = source.text() ?? 'auto';
  if (method === 'auto') return { type: 'selector', allow_repeat: true };
  if (method === 'random') return { type: 'random', allow_repeat: true };
  if (method === 'manual') {
    source.note('Nobody is asked who speaks next. Mention the speakers in your message.');
    return { type: 'manual' };
  }
  if (method !== 'round_robin') throw source.fault('must be one of: auto, round_robin, random, manual');
  source.note("An agent's @name does not change the order. A person's does.");
  // Qwen-Agent goes on from the author of the new message, not from the last turn.
  const humans = participants.flatMap(({ type }, index) => (type === 'human' ? [index] : []));
  const start = humans.length > 1 ? undefined : participants[((humans[0] ?? -1) + 1) % participants.length];
  return { type: 'round_robin', start: start?.name };
}

function seatOf(agent: Source, name: string, nameOf: Namer): Participant {
  const description = agent.at('description').text();
  if (agent.at('is_human').flag()) return { name, type: 'human', description };
  const tools = [...new Set(agent.at('selected_tools').items().flatMap(toolsOf))];
  const knowledge = agent
    .at('knowledge_files')
    .items()
    .map((file) => fileNameOf(file, nameOf));
  return {
    name,
    description,
    instructions: literalText(agent.at('instructions')),
    tools: tools.length ? tools : undefined,
    knowledge: knowledge.length ? knowledge : undefined,
  };
}

function toolsOf(tool: Source): ToolSpec[] {
  if (tool.has('mcpServers')) {
    return tool
      .at('mcpServers')
      .entries()
      .map(([server, settings]) => {
        settings.drop(`Define it as mcp_servers.${server} in plenum.yaml.`);
        return { type: 'mcp', server };
      });
  }
  const name = (isObject(tool.value) ? tool.at('name') : tool).requiredText();
  const builtin = TOOLS.get(name);
  if (!builtin) tool.drop(`Plenum has no ${quote(name)}. Offer it as an http, mcp or client tool.`);
  return builtin ? [builtin] : [];
}

/** Uploads have no folders, so two files with one name must be given two. */
function fileNameOf(file: Source, nameOf: Namer): string {
  const place = file.requiredText();
  const path = /^https?:/i.test(place) && URL.canParse(place) ? new URL(place).pathname : place;
  const own = path.split(/[/\\]/).findLast(Boolean) ?? 'index.html';
  const { name: stem, ext } = posix.parse(own);
  const name = nameOf(stem, place, ext);
  file.note(`Not fetched. Upload it to /v1/files as ${quote(name)}.`);
  return name;
}

function modelOf(llm: Source): ModelSettings | undefined {
  if (!llm.given) return undefined;
  for (const key of ['model_type', 'model_server', 'base_url', 'api_base', 'api_key'])
    llm.at(key).drop(SET_UP_A_PROVIDER);
  return { name: llm.at('model').text(), ...samplingOf(llm.at('generate_cfg')) };
}
