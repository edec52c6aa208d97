// Playwright takes a third of a second to load and is never unloaded, so it runs in a process of its own.
import { untilAborted } from '../../schema/until-aborted.ts';
import { startProcess } from '../../workers/start.ts';
import type { ToolOutput } from '../tool.ts';
import { harmlessVariables } from './chromium.ts';
import type { Call, Order, Report, Setup } from './messages.ts';

/** One life of that process. It ends by itself when its last window has closed. */
export interface Driver {
  takesCalls(): boolean;
  ask(call: Call, signal?: AbortSignal): Promise<ToolOutput>;
  stop(): Promise<void>;
  ended: Promise<void>;
}

/** Longer than the process gives Chromium to close. */
const STOP_MS = 10_000;

export function startDriver(setup: Setup, warn: (message: string) => void): Driver {
  // Detached, it is spared a terminal's Ctrl-C, and the service shuts down in its own order.
  const child = startProcess(new URL('./browser-process', import.meta.url), JSON.stringify(setup), {
    env: harmlessVariables(),
    detached: true,
  });
  const waiting = new Map<number, { resolve(output: ToolOutput): void; reject(error: Error): void }>();
  let lastId = 0;
  let killTimer: NodeJS.Timeout | undefined;

  const ended = new Promise<string>((resolve) => {
    child.on('exit', (code, killedBy) => resolve(killedBy ?? `exit code ${code}`));
    child.on('error', ({ message }) => resolve(message));
  }).then((cause) => {
    clearTimeout(killTimer);
    if (!killTimer) warn(`The browser's process stopped unexpectedly (${cause})`);
    const message = killTimer
      ? 'Plenum is shutting down'
      : `The browser stopped unexpectedly (${cause}), and its pages are closed. Whether the action took effect is unknown. Use the action "open" to start again`;
    for (const { reject } of waiting.values()) reject(new Error(message));
  });

  /** A process that cannot be reached has ended or never started, which `ended` reports. */
  function send(order: Order): void {
    if (child.connected) child.send(order, () => {});
  }

  function stop(): Promise<void> {
    if (child.connected) child.disconnect();
    killTimer ??= setTimeout(() => child.kill('SIGKILL'), STOP_MS).unref();
    return ended;
  }

  child.on('message', (report: Report) => {
    if ('warning' in report) return warn(report.warning);
    // Only this end knows whether another call is on its way.
    if ('noWindows' in report) return waiting.size === 0 && stop();
    const caller = waiting.get(report.id);
    waiting.delete(report.id);
    return 'error' in report ? caller?.reject(new Error(report.error)) : caller?.resolve(report.output);
  });

  return {
    takesCalls: () => child.connected,
    ask(call, signal) {
      const id = ++lastId;
      const answer = new Promise<ToolOutput>((resolve, reject) => waiting.set(id, { resolve, reject }));
      const cancel = (): void => send({ cancel: id });
      send({ id, call });
      signal?.addEventListener('abort', cancel);
      return untilAborted(answer, signal).finally(() => signal?.removeEventListener('abort', cancel));
    },
    stop,
    ended,
  };
}
