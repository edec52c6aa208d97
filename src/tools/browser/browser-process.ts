// The process that drives Chromium: the other end of driver.ts.
import { causeOf } from '../failure.ts';
import { createOutbound } from '../outbound.ts';
import type { ToolOutput } from '../tool.ts';
import { perform } from './actions.ts';
import { type Call, NO_PAGE, type Order, type Report, type Setup } from './messages.ts';
import { createWindows } from './windows.ts';

const CLOSE_MS = 5000;

const { settings, allowHosts }: Setup = JSON.parse(process.argv[2] ?? '');
const underWay = new Map<number, AbortController>();
const windows = createWindows(settings, {
  connect: createOutbound(allowHosts).connect,
  warn: (warning) => report({ warning }),
  onRelease: reportIfEmpty,
});

/** It fails only if the service has hung up. */
function report(message: Report): void {
  process.send?.(message, undefined, {}, () => {});
}

function reportIfEmpty(): void {
  if (windows.isEmpty()) report({ noWindows: true });
}

async function answer({ sessionId, step }: Call, signal: AbortSignal): Promise<ToolOutput> {
  if (step === 'forget') return windows.forget(sessionId).then(() => ({ text: '' }));
  if (step.action !== 'open' && !windows.has(sessionId)) return { text: NO_PAGE, isError: true };
  return windows.use(sessionId, signal, (window) => perform(window, step));
}

process.on('message', async (order: Order) => {
  if ('cancel' in order) return underWay.get(order.cancel)?.abort();
  const { id, call } = order;
  const cancel = new AbortController();
  underWay.set(id, cancel);
  try {
    report({ id, output: await answer(call, cancel.signal) });
  } catch (error) {
    report({ id, error: causeOf(error) });
  }
  underWay.delete(id);
  reportIfEmpty();
});

// The service has hung up, or was killed. On exit, Playwright kills a Chromium that has not closed.
process.on('disconnect', () => {
  setTimeout(() => process.exit(), CLOSE_MS);
  void windows.close().then(() => process.exit());
});

process.on('uncaughtExceptionMonitor', (error) => report({ warning: `The browser failed: ${error.stack ?? error}` }));
