// The built-in tools and MCP connections, of which a server has one set.
import type { Library } from '../documents/library.ts';
import type { Models } from '../models/models.ts';
import type { Settings } from '../schema/settings/config.ts';
import type { BuiltinName } from '../schema/tool.ts';
import { createBrowser } from './browser/browser.ts';
import { browserProblem } from './browser/chromium.ts';
import { calculator } from './calculator.ts';
import { filesTool } from './files.ts';
import { imageGenTool } from './image-gen.ts';
import { createMcpServers, type McpServers } from './mcp.ts';
import type { Outbound } from './outbound.ts';
import { createSandbox } from './sandbox/sandbox.ts';
import type { Tool } from './tool.ts';
import { webFetchTool } from './web-fetch.ts';
import { webSearchTool } from './web-search.ts';

interface Builtin {
  tool: Tool | undefined;
  /** Why it cannot be used, with the setting to add. */
  lack?(): string | undefined | Promise<string | undefined>;
}

export interface Toolbox {
  builtins: Record<BuiltinName, Builtin>;
  mcp: McpServers;
  outbound: Outbound;
  /** Drops what is held for a session, such as its browser's cookies. */
  forget(sessionId: string): Promise<void>;
  close(): Promise<unknown>;
}

interface Parts {
  outbound: Outbound;
  library: Library;
  models: Models;
  warn(message: string): void;
}

export function createToolbox(config: Settings, { outbound, library, models, warn }: Parts): Toolbox {
  const sandbox = createSandbox(config.sandbox);
  const browser = createBrowser({ settings: config.browser, allowHosts: config.allowHosts }, warn);
  const mcp = createMcpServers(config.mcp_servers);
  const { search, images } = config;
  return {
    mcp,
    outbound,
    forget: browser.forget,
    close: () => Promise.allSettled([sandbox.close(), browser.close(), mcp.close()]),
    builtins: {
      calculator: { tool: calculator },
      code_interpreter: { tool: sandbox.codeInterpreter, lack: sandbox.problem },
      terminal: { tool: sandbox.terminal, lack: sandbox.problem },
      files: { tool: filesTool(library) },
      web_fetch: { tool: webFetchTool(outbound) },
      browser: { tool: browser.tool, lack: () => browserProblem(config.browser) },
      web_search: {
        tool: search && webSearchTool(search),
        lack: () =>
          search
            ? undefined
            : 'web_search needs `search` in plenum.yaml, with the `provider` searxng, brave or tavily.',
      },
      image_gen: {
        tool: images && imageGenTool(images, models, outbound),
        lack: () => (images ? undefined : 'image_gen needs `images` in plenum.yaml, with the `model` to use.'),
      },
    },
  };
}
