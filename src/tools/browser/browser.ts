import type { Tool } from '../tool.ts';
import { type Driver, startDriver } from './driver.ts';
import { ACTIONS, NO_PAGE, type Setup, type Step } from './messages.ts';

export interface BrowserTool {
  tool: Tool;
  /** Closes the session's pages and drops its cookies. */
  forget(sessionId: string): Promise<void>;
  close(): Promise<void>;
}

const DESCRIPTION = [
  'Drives a real web browser. Every action answers with an outline of the page, in which elements have refs such as e12.',
  'open: go to url. read: look again, or jump to a part of a long page. click: click ref.',
  'type: put text in the field ref, or choose that option in a drop-down list.',
  'scroll: move to the next or previous part. back: return to the previous page.',
].join(' ');

const PARAMETERS = {
  type: 'object',
  properties: {
    action: { type: 'string', enum: [...ACTIONS] },
    url: { type: 'string', description: 'For open: an http:// or https:// address' },
    ref: { type: 'string', description: 'For click and type: a ref from the latest outline' },
    text: { type: 'string', description: 'For type: replaces what the field holds' },
    submit: { type: 'boolean', description: 'For type: press Enter afterwards' },
    direction: { type: 'string', enum: ['down', 'up'], description: 'For scroll. Default: down' },
    part: { type: 'integer', minimum: 1, description: 'For read: which part of a long page' },
  },
  required: ['action'],
};

/** `warn` is for the operator's log. Nothing starts until a page is opened. */
export function createBrowser(setup: Setup, warn: (message: string) => void): BrowserTool {
  /** One at most takes calls. The others are closing. */
  const drivers = new Set<Driver>();
  const running = (): Driver | undefined => [...drivers].find((driver) => driver.takesCalls());
  let isClosed = false;

  function start(): Driver {
    if (isClosed) throw new Error('Plenum is shutting down');
    const driver = startDriver(setup, warn);
    drivers.add(driver);
    void driver.ended.then(() => drivers.delete(driver));
    return driver;
  }

  const tool: Tool = {
    name: 'browser',
    description: DESCRIPTION,
    parameters: PARAMETERS,
    idempotent: false,
    async run(args, { sessionId, signal }) {
      signal.throwIfAborted();
      const step = args as unknown as Step;
      const driver = running() ?? (step.action === 'open' ? start() : undefined);
      return driver?.ask({ sessionId, step }, signal) ?? { text: NO_PAGE, isError: true };
    },
  };
  return {
    tool,
    async forget(sessionId) {
      // It fails only if the process has ended, and the cookies with it.
      await Promise.allSettled([running()?.ask({ sessionId, step: 'forget' })]);
    },
    async close() {
      isClosed = true;
      await Promise.all([...drivers].map((driver) => driver.stop()));
    },
  };
}
