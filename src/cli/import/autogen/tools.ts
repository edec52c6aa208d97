// An agent's tools: a list in version 1, workbenches in version 2.
import { quote } from '../../../schema/problem.ts';
import type { HttpToolSpec, ToolSpec } from '../../../schema/tool.ts';
import { looksLikeKey } from '../secrets.ts';
import type { Source } from '../source.ts';
import { componentOf, type Scope } from './component.ts';
import { parametersOf } from './signature.ts';

const HARMLESS_HEADERS = ['accept', 'accept-language', 'content-type', 'user-agent'];
/** More than an agent may list, since one entry stands for all of an MCP server's. */
const MOST_TOOLS = 1000;
const USUAL_PORTS: Record<string, number> = { http: 80, https: 443 };

export function toolsOf(agent: Source, scope: Scope): ToolSpec[] {
  const bench = agent.at('workbench');
  const benches = bench.has('provider') ? [bench] : bench.items();
  const tools = [...agent.at('tools').items(), ...benches].flatMap((source) => toolsIn(source, scope) ?? []);
  if (tools.length > MOST_TOOLS) throw agent.fault(`may have ${MOST_TOOLS} tools at most`);
  return merged(tools);
}

/** Each adapter brings one tool, and those of one server make one entry. */
function merged(tools: ToolSpec[]): ToolSpec[] {
  const entries = new Map<unknown, ToolSpec>();
  for (const tool of tools) {
    if (typeof tool === 'string' || tool.type !== 'mcp') {
      entries.set(tool, tool);
      continue;
    }
    // Apart from the built-in tools' names, one of which a server may share.
    const key = `mcp ${tool.server}`;
    const { only } = (entries.get(key) as typeof tool | undefined) ?? { only: [] };
    entries.set(key, { ...tool, only: only && tool.only && [...new Set([...only, ...tool.only])] });
  }
  return [...entries.values()];
}

function toolsIn(source: Source, scope: Scope): ToolSpec | ToolSpec[] | undefined {
  const { kind, config } = componentOf(source);
  switch (kind) {
    case 'StaticWorkbench':
    case 'StaticStreamWorkbench': {
      const tools = config.at('tools').items();
      return tools.flatMap((tool) => toolsIn(tool, scope) ?? []).map((tool) => overridden(tool, config));
    }
    case 'McpWorkbench':
      return { type: 'mcp', server: serverOf(config, scope) };
    case 'StdioMcpToolAdapter':
    case 'SseMcpToolAdapter':
    case 'StreamableHttpMcpToolAdapter':
      return {
        type: 'mcp',
        server: serverOf(config, scope),
        only: [config.at('tool').settle().at('name').requiredText()],
      };
    case 'HttpTool':
      return httpTool(config);
    case 'FunctionTool':
      return clientTool(config);
    case 'PythonCodeExecutionTool':
      config.ignore('description');
      config.at('executor').drop("Code runs in Plenum's sandbox, as `code_interpreter`.");
      return 'code_interpreter';
    case 'AgentTool':
    case 'TeamTool':
      return source.drop('An agent or a team cannot be a tool. Make it a participant.');
    default:
      return source.drop(`Plenum has no ${quote(kind)}. Offer it as an http, mcp or client tool.`);
  }
}

function overridden(tool: ToolSpec, bench: Source): ToolSpec {
  if (typeof tool === 'string' || (tool.type !== 'http' && tool.type !== 'client')) return tool;
  const override = bench.at('tool_overrides').at(tool.name);
  return {
    ...tool,
    name: override.at('name').text() ?? tool.name,
    description: override.at('description').text() ?? tool.description,
  };
}

function serverOf(config: Source, { nameOf }: Scope): string {
  const params = config.at('server_params');
  const server = nameOf('mcp', params.value);
  const transport = params.at('type').text() === 'SseServerParams' ? ', at a streamable HTTP address' : '';
  params.drop(`Define it as mcp_servers.${server} in plenum.yaml${transport}.`);
  return server;
}

function clientTool(config: Source): ToolSpec {
  const name = config.at('name').requiredText();
  const code = config.at('source_code');
  const parameters = parametersOf(code.text() ?? '');
  config.ignore('global_imports', 'has_cancellation_support');
  code.drop(
    `${quote(name)} is now a client tool: a run waits until your program gives its result. ${parameters ? 'Check' : 'Add'} its parameters.`,
  );
  return { type: 'client', name, description: config.at('description').text(), parameters };
}

function httpTool(config: Source): HttpToolSpec {
  config.ignore('return_type');
  const headers = config
    .at('headers')
    .entries()
    .flatMap(([name, value]) =>
      HARMLESS_HEADERS.includes(name.toLowerCase())
        ? [[name, value.text()]]
        : (value.drop('It may be a credential. Give the tool a `secret`, or add it to `headers`.') ?? []),
    );
  return {
    type: 'http',
    name: config.at('name').requiredText(),
    description: config.at('description').text(),
    method: config.at('method').text() as HttpToolSpec['method'],
    url: urlOf(config),
    headers: headers.length ? Object.fromEntries(headers) : undefined,
    parameters: { type: 'object', ...config.at('json_schema').object() },
    timeout_seconds: config.at('timeout').number(),
  };
}

function urlOf(config: Source): string {
  const scheme = config.at('scheme').text() ?? 'http';
  const port = config.at('port').number() ?? USUAL_PORTS[scheme];
  const given = { host: config.at('host').requiredText(), path: config.at('path').text() ?? '/' };
  const host = given.host.slice(given.host.lastIndexOf('@') + 1);
  const [route = '', query = ''] = given.path.split(/[?#]/);
  const fields = query.split('&').filter((field) => /^[\w.-]+=\{\w+\}$/.test(field));
  const segments = route.split('/').map((segment) => (looksLikeKey(segment) ? 'REMOVED' : segment));
  const path = segments.join('/') + (fields.length ? `?${fields.join('&')}` : '');
  for (const [key, kept] of [['host', host] as const, ['path', path] as const]) {
    if (kept !== given[key]) config.at(key).note("A part that may be a credential is gone. Repair the tool's `url`.");
  }
  return `${scheme}://${host}${port === USUAL_PORTS[scheme] ? '' : `:${port}`}${path.startsWith('/') ? '' : '/'}${path}`;
}
