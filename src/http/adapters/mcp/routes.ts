// Each team as a tool of MCP, over streamable HTTP.
import { setImmediate as breathe } from 'node:timers/promises';
import { z } from 'zod';
import type { Host } from '../../../host/host.ts';
import { frameSchema } from '../../../schema/events.ts';
import { JsonObject } from '../../../schema/fields.ts';
import { Problem } from '../../../schema/problem.ts';
import type { Settings } from '../../../schema/settings/config.ts';
import type { Api } from '../../api.ts';
import { forbidden } from '../../auth.ts';
import { TAGS as tags } from '../teams.ts';

const RPC_CODES: Record<string, number> = { invalid_json: -32_700, invalid_request: -32_600 };
const SERVER_ERROR = -32_000;

const RpcMessage = z
  .looseObject({
    jsonrpc: z.literal('2.0'),
    id: z.union([z.string(), z.number()]).nullish(),
    method: z.string().optional(),
    params: JsonObject.optional(),
    result: JsonObject.optional(),
    error: z.looseObject({ code: z.int(), message: z.string() }).optional(),
  })
  .meta({ id: 'McpMessage' });

/** This server asks its clients nothing, so they have no response to send. */
const RpcRequest = z
  .strictObject({
    jsonrpc: z.literal('2.0'),
    id: z.union([z.string(), z.int()]).optional().describe('A notification has none'),
    method: z.string(),
    params: JsonObject.optional(),
  })
  .meta({ examples: [{ jsonrpc: '2.0', id: 1, method: 'tools/list' }] });

const json = { 'application/json': { schema: RpcMessage } };
const config = {
  errorBody: ({ code, message }: Problem) => ({
    jsonrpc: '2.0',
    id: null,
    error: { code: RPC_CODES[code] ?? SERVER_ERROR, message, data: { code } },
  }),
};

/** In one go, the SDK's load and its first answer would hold up the event loop for too long. */
async function loadInSteps(): Promise<typeof import('./server.ts')> {
  await breathe();
  // The SDK imports this itself. It is the one large part that can be loaded apart.
  await import('@modelcontextprotocol/server/validators/ajv');
  await breathe();
  await import('@modelcontextprotocol/server');
  await breathe();
  return import('./server.ts');
}

export function mcpRoutes(api: Api, host: Host, { corsOrigins }: Settings): void {
  let loading: ReturnType<typeof loadInSteps> | undefined;
  api.post(
    '/mcp',
    {
      config,
      schema: {
        operationId: 'callMcp',
        summary: 'List and run teams, as tools of the Model Context Protocol',
        tags,
        body: RpcRequest,
        response: {
          200: {
            description: 'The response, or progress and then the response',
            content: { ...json, 'text/event-stream': { schema: frameSchema(RpcMessage) } },
          },
          202: z.null().describe('A notification was taken'),
          default: { description: 'An error of JSON-RPC', content: json },
        },
      },
    },
    async ({ headers: { origin }, host: own }, reply) => {
      // MCP demands this check even of a server that has keys.
      const allowed = [`http://${own}`, `https://${own}`, ...corsOrigins];
      if (origin !== undefined && !allowed.includes(origin) && !allowed.includes('*'))
        throw forbidden("This request is from another site's page. Add its origin to PLENUM_CORS_ORIGINS.");
      loading ??= loadInSteps();
      const { serveMcp } = await loading;
      return reply.send((await serveMcp(host, reply)) as never);
    },
  );

  // Clients ask for a stream of their own, and to end their session. A 405 tells them that neither is needed.
  api.route({
    method: ['GET', 'DELETE'],
    url: '/mcp',
    config,
    schema: { hide: true },
    handler(_, reply) {
      reply.header('allow', 'POST');
      throw new Problem(405, 'method_not_allowed', "This is MCP's streamable HTTP, which needs only POST.");
    },
  });
}
