import { setMaxListeners } from 'node:events';
import type { CallToolResult, Tool as ListedTool } from '@modelcontextprotocol/client';
import type { JsonObject } from '../schema/fields.ts';
import { redact } from '../schema/redact.ts';
import type { McpServer, McpServerSettings } from '../schema/settings/mcp-servers.ts';
import { untilAborted } from '../schema/until-aborted.ts';
import { causeOf } from './failure.ts';
import type { Connection } from './mcp/connection.ts';
import { outputOf } from './mcp/result.ts';
import { secretsOf } from './mcp/secrets.ts';
import type { Tool } from './tool.ts';

export interface McpServers {
  /** Connects on first use. `only` picks tools, by the server's names for them or by the names that models see. */
  tools(server: string, signal: AbortSignal, only?: string[]): Promise<McpTool[]>;
  close(): Promise<void>;
}

interface McpTool extends Tool {
  nameOnServer: string;
}

interface Server {
  tools(signal: AbortSignal): Promise<McpTool[]>;
  close(): Promise<void>;
}

const MAX_NAME_CHARS = 64;

export function createMcpServers(settings: McpServerSettings): McpServers {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  // Loading the client library holds up the event loop, which at start delays no one. `open` reports a failure.
  if (Object.keys(settings).length > 0) import('./mcp/connection.ts').catch(() => {});
  const servers = new Map(
    Object.entries(settings).map(([name, server]) => [name, createServer(name, server, shutdown.signal)]),
  );
  return {
    async tools(name, signal, only) {
      const server = servers.get(name);
      if (!server)
        throw new Error(
          `There is no MCP server named "${name}". The operator can add mcp_servers.${name} to plenum.yaml`,
        );
      const tools = await server.tools(signal);
      const picked = only?.map((wanted) => {
        const tool = tools.find((tool) => tool.nameOnServer === wanted || tool.name === wanted);
        if (tool) return tool;
        const offered = tools.map(({ nameOnServer }) => nameOnServer).join(', ');
        throw new Error(`The MCP server "${name}" has no tool "${wanted}". It has: ${offered}`);
      });
      return [...new Set(picked ?? tools)];
    },
    async close() {
      shutdown.abort(new Error('Plenum is shutting down'));
      await Promise.all([...servers.values()].map((server) => server.close()));
    },
  };
}

function createServer(serverName: string, settings: McpServer, shutdown: AbortSignal): Server {
  const secrets = secretsOf(settings);
  let latest: Connection | undefined;
  let opening: Promise<Connection> | undefined;

  async function open(): Promise<Connection> {
    const { connect } = await import('./mcp/connection.ts');
    latest = await connect(settings, shutdown).catch((error) => {
      const advice = `The operator can check mcp_servers.${serverName} in plenum.yaml`;
      throw new Error(`it could not be started or reached (${causeOf(error)}). ${advice}`);
    });
    return latest;
  }

  /** Callers share one attempt, which the cancel of one of them does not end. */
  async function connected(signal: AbortSignal): Promise<Connection> {
    if (latest?.isOpen) return latest;
    opening ??= open().finally(() => {
      opening = undefined;
    });
    return untilAborted(opening, signal);
  }

  async function call(name: string, args: JsonObject, signal: AbortSignal): Promise<CallToolResult> {
    const attempt = async (): Promise<CallToolResult | undefined> => (await connected(signal)).call(name, args, signal);
    const result = (await attempt()) ?? (await attempt());
    if (!result) throw new Error('it keeps dropping the connection');
    return result;
  }

  function fail(error: unknown, signal: AbortSignal): never {
    signal.throwIfAborted();
    throw new Error(redact(`The MCP server "${serverName}" failed: ${causeOf(error)}`, secrets));
  }

  function toolOf(
    { name: nameOnServer, description, title, inputSchema, annotations }: ListedTool,
    name: string,
  ): McpTool {
    return {
      name,
      nameOnServer,
      description: description ?? title ?? '',
      parameters: { properties: {}, ...inputSchema },
      idempotent: annotations?.readOnlyHint === true || annotations?.idempotentHint === true,
      async run(args, { signal, folder }) {
        const result = await call(nameOnServer, args, signal).catch((error) => fail(error, signal));
        const output = await outputOf(result, name, folder);
        return { ...output, text: redact(output.text, secrets) };
      },
    };
  }

  return {
    async tools(signal) {
      // The last list serves while the server is away, so an outage fails calls, not whole turns.
      const { tools } = latest ?? (await connected(signal).catch((error) => fail(error, signal)));
      const taken = new Set(tools.map(({ name }) => name));
      // Those that run only as MCP tasks cannot be called.
      const callable = tools.filter(({ execution }) => execution?.taskSupport !== 'required');
      return callable.map((tool) => toolOf(tool, nameForModels(tool.name, taken)));
    },
    async close() {
      await Promise.allSettled([opening]);
      await latest?.close();
    },
  };
}

/** A name that is valid already is kept. Any other gets one that is not yet in `taken`, and is added to it. */
function nameForModels(original: string, taken: Set<string>): string {
  const valid = original
    .replace(/[^\w-]/g, '_')
    .replace(/^(?![A-Za-z_])/, '_')
    .slice(0, MAX_NAME_CHARS);
  if (valid === original) return original;
  let name = valid;
  for (let n = 2; taken.has(name); n++) name = `${valid.slice(0, MAX_NAME_CHARS - `_${n}`.length)}_${n}`;
  taken.add(name);
  return name;
}
