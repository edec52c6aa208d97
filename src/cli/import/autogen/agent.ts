// The agents that are not teams or people.
import { USER } from '../../../chat/names.ts';
import { quote } from '../../../schema/problem.ts';
import type { Agent } from '../../../schema/team.ts';
import type { ToolSpec } from '../../../schema/tool.ts';
import { literalText } from '../prose.ts';
import type { Source } from '../source.ts';
import { type Component, componentOf, type Scope, seatsNamed } from './component.ts';
import { contextOf, modelOf } from './model.ts';
import { toolsOf } from './tools.ts';

type Role = Omit<Agent, 'name'>;

const DEFAULT_TOOL_ROUNDS = 10;
const RUN_CODE =
  'Run the code blocks in the messages since your last turn, exactly as they are written, and report the output and any error. If there are none, say so.';
const BROWSE = 'Use the browser to do what is asked of you. Report what you found, with the addresses of the pages.';
const READ_FILES = "Find and read what is asked for in the session's files. Report what you found, and where.";

export function roleOf({ kind, config, source }: Component, scope: Scope): Role {
  config.ignore('model_client_stream');
  const model = modelOf(config.at('model_client'), scope);
  const context = contextOf(config.at('model_context'));
  switch (kind) {
    case 'MultimodalWebSurfer':
      config.ignore('headless', 'animate_actions', 'to_resize_viewport', 'debug_dir', 'to_save_screenshots', 'use_ocr');
      return { instructions: BROWSE, model, tools: ['browser'] };
    case 'FileSurfer':
      source.note("It reads the session's files, not this machine's. Upload what it needs.");
      return { instructions: READ_FILES, model, tools: ['files'] };
    case 'CodeExecutorAgent':
      return { ...executorOf(config, model !== undefined, scope), model, context };
    case 'OpenAIAgent':
      return hostedAgentOf(config, scope);
    default:
      if (kind !== 'AssistantAgent' && kind !== 'MagenticOneCoderAgent') {
        source.note(`Plenum has no ${quote(kind)}, so it is now a plain agent.`);
      }
      return { instructions: instructionsOf(config), model, context, ...abilitiesOf(config, scope) };
  }
}

function instructionsOf(config: Source): string | undefined {
  const memories = config.at('memory').items().flatMap(memoriesOf);
  const remembered = memories.length ? ['Keep in mind:', ...memories.map((text) => `- ${text}`)].join('\n') : undefined;
  return [literalText(config.at('system_message')), remembered].filter(Boolean).join('\n\n') || undefined;
}

/** A list memory is shown whole at every turn, as instructions are. */
function memoriesOf(source: Source): string[] {
  const { kind, config } = componentOf(source);
  if (kind !== 'ListMemory') return source.drop('Use `knowledge`, or reach the memory through a tool.') ?? [];
  config.ignore('name');
  return config
    .at('memory_contents')
    .items()
    .flatMap((memory) => {
      if (typeof memory.at('content').value !== 'string') return memory.drop('It is not text.') ?? [];
      memory.ignore('mime_type', 'metadata');
      return literalText(memory.at('content')) ?? [];
    });
}

function abilitiesOf(config: Source, scope: Scope): Role {
  const tools = toolsOf(config, scope);
  const rounds = config.at('max_tool_iterations').number() ?? 1;
  const reflect = config.at('reflect_on_tool_use');
  const reflects = reflect.flag();
  config.at('tool_call_summary_format').ignoreIf('{result}');
  if (tools.length && !reflects) reflect.note("The agent replies in its own words, not with its tools' raw results.");
  // One that does not reflect goes on with its tools at its next turn. Here it must finish in this one.
  const limited = tools.length > 0 && (reflects || rounds > DEFAULT_TOOL_ROUNDS);
  const factory = config.at('structured_message_factory');
  const structure = factory.given ? componentOf(factory).config : undefined;
  structure?.ignore('content_model_name');
  return {
    tools: tools.length ? tools : undefined,
    max_tool_rounds: limited ? rounds : undefined,
    output_schema: structure?.at('json_schema').object(),
  };
}

function executorOf(config: Source, writesCode: boolean, { names }: Scope): Role {
  const modelled = writesCode ? '' : ' That takes a model, which this agent did not have.';
  config.at('code_executor').drop(`Code runs in Plenum's sandbox, through tool calls.${modelled}`);
  const languages = config.at('supported_languages').items();
  const shells = languages.filter((language) => /sh$|^shell$/.test(language.requiredText()));
  const tools: ToolSpec[] = [];
  if (!languages.length || shells.length < languages.length) tools.push('code_interpreter');
  if (!languages.length || shells.length) tools.push('terminal');
  const sources = config.at('sources').items();
  const authors = sources.map((author) => names.get(author.requiredText()) ?? author.requiredText()).join(' or ');
  if (authors) config.at('sources').note('This is now an instruction, which the model may fail to follow.');
  const own = literalText(config.at('system_message'));
  const task = writesCode ? [own, 'Run the code that you write, with your tools.'] : [RUN_CODE];
  return {
    instructions: [...task, authors && `Of others' code, run only that by ${authors}.`].filter(Boolean).join('\n\n'),
    tools,
  };
}

function hostedAgentOf(config: Source, { nameOf }: Scope): Role {
  config.ignore('store');
  config.at('json_mode').ignoreIf(false);
  config.at('truncation').ignoreIf('disabled');
  const tools = config
    .at('tools')
    .items()
    .flatMap((tool): ToolSpec | [] => {
      const name = (tool.has('type') ? tool.at('type') : tool).requiredText().replace(/_preview$/, '');
      if (name === 'web_search' || name === 'code_interpreter') return { type: 'hosted', name };
      if (name !== 'file_search') return tool.drop(`Plenum has no hosted ${quote(name)}.`) ?? [];
      const stores = tool.at('vector_store_ids').items();
      return { type: 'hosted', name, options: { vector_store_ids: stores.map((id) => id.requiredText()) } };
    });
  return {
    instructions: literalText(config.at('instructions')),
    model: {
      provider: nameOf('openai', ''),
      name: config.at('model').text(),
      api: 'responses',
      temperature: config.at('temperature').number(),
      max_tokens: config.at('max_output_tokens').number(),
    },
    tools: tools.length ? tools : undefined,
  };
}

/** The authors whom a MessageFilterAgent lets through. */
export function authorsShown(filter: Source, scope: Scope): string[] {
  const rules = filter.at('per_source').items();
  for (const rule of rules) {
    for (const key of ['position', 'count']) rule.at(key).drop("All of this author's messages are shown.");
  }
  const sources = rules.map((rule) => rule.at('source'));
  const isTask = (source: Source): boolean => source.text() === USER && !scope.names.has(USER);
  const others = sources.filter((source) => !isTask(source));
  const seats = seatsNamed(others, scope);
  return sources.some(isTask) || !seats.length ? [USER, ...seats] : seats;
}
