import type { Browser } from 'playwright-core';
import type { BrowserSettings } from '../../schema/settings/browser.ts';
import { untilAborted } from '../../schema/until-aborted.ts';
import { withDeadline } from '../deadline.ts';
import type { Outbound } from '../outbound.ts';
import { launchChromium } from './chromium.ts';
import { openWindow, type Window } from './window.ts';

/** Lends each session its window, and keeps Chromium running only while there is one. */
export interface Windows {
  /** A session's uses take turns. One that is cancelled or overruns takes the window with it. */
  use<T>(sessionId: string, signal: AbortSignal, work: (window: Window) => Promise<T>): Promise<T>;
  has(sessionId: string): boolean;
  isEmpty(): boolean;
  forget(sessionId: string): Promise<void>;
  close(): Promise<void>;
}

interface Seat {
  window: Promise<Window>;
  /** Settles when the last use in line has ended. */
  line: Promise<unknown>;
  users: number;
  idleTimer?: NodeJS.Timeout;
}

interface Parts {
  connect: Outbound['connect'];
  warn(message: string): void;
  /** A session has lost its window. */
  onRelease(): void;
}

export function createWindows(settings: BrowserSettings, { connect, warn, onRelease }: Parts): Windows {
  const { max_contexts = 8, idle_seconds = 600, timeout_seconds = 30 } = settings;
  /** The least recently used comes first. */
  const seats = new Map<string, Seat>();
  const closing = new Set<Promise<unknown>>();
  let browser: Promise<Browser> | undefined;

  function running(): Promise<Browser> {
    if (browser) return browser;
    const launched = launchChromium(settings, warn);
    const lost = (): void => {
      if (browser === launched) browser = undefined;
    };
    launched.then((started) => started.on('disconnected', lost), lost);
    browser = launched;
    return launched;
  }

  function newSeat(sessionId: string): Seat {
    if (seats.size >= max_contexts) {
      const idle = [...seats].find(([, { users }]) => users === 0);
      if (!idle)
        throw new Error(
          `All ${max_contexts} browser contexts are busy (browser.max_contexts in plenum.yaml). Try again shortly`,
        );
      release(...idle);
    }
    const seat: Seat = {
      window: running().then((started) => openWindow(started, connect)),
      line: Promise.resolve(),
      users: 0,
    };
    const lost = (): void => release(sessionId, seat);
    seat.window.then(({ context }) => context.on('close', lost), lost);
    return seat;
  }

  function release(sessionId: string, seat: Seat | undefined): void {
    if (!seat || seats.get(sessionId) !== seat) return;
    seats.delete(sessionId);
    clearTimeout(seat.idleTimer);
    const closed = shut(seat).finally(() => closing.delete(closed));
    closing.add(closed);
    onRelease();
  }

  /** Whatever fails to close here has crashed or never started. */
  async function shut(seat: Seat): Promise<void> {
    await seat.window.then(({ context }) => context.close()).catch(() => {});
    if (seats.size > 0) return;
    const unused = browser;
    browser = undefined;
    await unused?.then((started) => started.close()).catch(() => {});
  }

  return {
    has: (sessionId) => seats.has(sessionId),
    isEmpty: () => seats.size === 0,
    async use(sessionId, signal, work) {
      signal.throwIfAborted();
      const seat = seats.get(sessionId) ?? newSeat(sessionId);
      seats.delete(sessionId);
      seats.set(sessionId, seat);
      clearTimeout(seat.idleTimer);
      seat.users++;

      const turn = seat.line.then(async () => {
        const window = await seat.window;
        return withDeadline({ signal, ms: timeout_seconds * 1000, waitingFor: 'The page' }, (overrun) => {
          overrun.addEventListener('abort', () => release(sessionId, seat));
          return work(window);
        });
      });
      seat.line = turn.catch(() => {});
      try {
        return await untilAborted(turn, signal);
      } finally {
        if (--seat.users === 0 && seats.get(sessionId) === seat) {
          seat.idleTimer = setTimeout(() => release(sessionId, seat), signal.aborted ? 0 : idle_seconds * 1000);
        }
      }
    },
    async forget(sessionId) {
      release(sessionId, seats.get(sessionId));
      await Promise.all(closing);
    },
    async close() {
      for (const [sessionId, seat] of seats) release(sessionId, seat);
      await Promise.all(closing);
    },
  };
}
