// Clients. Each checks every token that it gets against the one that the model sent, and times it.
import { setTimeout as sleep } from 'node:timers/promises';
import { addedText, readEvents } from './http.ts';
import { AGENTS, type Chat, REPLY_TOKENS, type Script, withChat } from './model.ts';
import { options } from './options.ts';
import { cpuMicroseconds } from './proc.ts';
import type { Server, Session } from './servers.ts';

export const PACE_MS = 20;
export const ON_TIME_MS = 100;
export const MOST_HELD_MS = 50;

export interface Tally {
  tokens: number;
  onTime: number;
  /** From the model to the client: the longest for any token, how many took too long, and the time for each turn's first. */
  heldMs: number;
  heldTooLong: number;
  firstHeldMs: number[];
  /** What the server added before each chat's first token, and between turns. */
  firstMs: number[];
  betweenMs: number[];
}

/** Where clients count. Its tally is replaced when a window begins or ends. */
export type Meter = { tally: Tally };

const newTally = (): Tally => ({
  tokens: 0,
  onTime: 0,
  heldMs: 0,
  heldTooLong: 0,
  firstHeldMs: [],
  firstMs: [],
  betweenMs: [],
});
export const newMeter = (): Meter => ({ tally: newTally() });

function takeTally(meter: Meter): Tally {
  const { tally } = meter;
  meter.tally = newTally();
  return tally;
}

class WrongText extends Error {}

export function converse(session: Session, script: Partial<Script>, meter = newMeter()): Promise<Chat> {
  return withChat(script, async (chat) => {
    const drafts = new Map<unknown, string>();
    let waitingSince = performance.now();
    let received = 0;
    let unmatched = '';
    await readEvents(await session.post(chat), (event) => {
      unmatched += addedText(drafts, event);
      const now = performance.now();
      const { tally } = meter;
      while (unmatched) {
        const token = chat.tokens[received];
        if (!token || !unmatched.startsWith(token.text)) {
          if (token?.text.startsWith(unmatched)) return;
          throw new WrongText(`The model sent "${token?.text ?? ''}", but the client got "${unmatched}".`);
        }
        const held = now - token.sentAt;
        tally.tokens++;
        if (held <= ON_TIME_MS) tally.onTime++;
        if (held > MOST_HELD_MS) tally.heldTooLong++;
        tally.heldMs = Math.max(tally.heldMs, held);
        if (token.modelMs !== undefined) {
          tally.firstHeldMs.push(held);
          (received ? tally.betweenMs : tally.firstMs).push(now - waitingSince - token.modelMs);
        }
        waitingSince = token.sentAt;
        unmatched = unmatched.slice(token.text.length);
        received++;
      }
    });
    if (received === chat.tokens.length && chat.replies.length === chat.turns) return chat;
    throw new Error(
      `${received} of ${chat.tokens.length} tokens came, in ${chat.replies.length} of ${chat.turns} turns.`,
    );
  });
}

/** Short chats, one after another, which give many more turns to time than full ones would. */
export async function probe(server: Server, meter = newMeter(), ms = options.windowMs): Promise<Tally> {
  takeTally(meter);
  const end = performance.now() + ms;
  do await converse(await server.open('round'), { paceMs: 5, tokensIn: () => 2 }, meter);
  while (performance.now() < end);
  return takeTally(meter);
}

export interface Load {
  chats: number;
  paceMs: number;
  /** Ends the load by stopping the server, since one that is overloaded would take minutes to catch up. */
  fatal?: boolean;
}

/** Keeps so many chats going, and calls `measure` once they have warmed the server up. */
export async function underLoad<T>(server: Server, load: Load, measure: (meter: Meter) => Promise<T>): Promise<T> {
  const { chats, paceMs, fatal } = load;
  const meter = newMeter();
  const rampMs = paceMs ? Math.max(1000, 4 * chats) : 0;
  let over = false;
  const hurried = (): boolean => over;

  async function client(at: number): Promise<void> {
    await sleep((rampMs * at) / chats);
    // A first chat begins part-way through, so that turns end evenly from the start, and not all together.
    const skipped = Math.floor(Math.random() * AGENTS.length * REPLY_TOKENS);
    let script: Partial<Script> = {
      turns: AGENTS.length - Math.floor(skipped / REPLY_TOKENS),
      tokensIn: (turn) => REPLY_TOKENS - (turn ? 0 : skipped % REPLY_TOKENS),
    };
    for (; !over; script = {}) await converse(await server.open('round'), { ...script, paceMs, hurried }, meter);
  }

  const faults: unknown[] = [];
  const clients = Array.from({ length: chats }, (_, at) =>
    client(at).catch((error) => {
      if (!(over && fatal) || error instanceof WrongText) faults.push(error);
    }),
  );
  await sleep(rampMs + options.windowMs / 2);
  const result = await measure(meter).finally(async () => {
    over = true;
    if (fatal) await server.stop();
    await Promise.all(clients);
  });
  if (faults.length) throw faults[0];
  return result;
}

export type Window = Tally & { ms: number; serverCpu: number; harnessCpu: number };

/** What was delivered in one window, and the microseconds of CPU that it took. */
export async function watch({ pid }: Server, meter: Meter, windowMs = options.windowMs): Promise<Window> {
  const cpuBefore = cpuMicroseconds(pid);
  const ownBefore = process.cpuUsage();
  const began = performance.now();
  takeTally(meter);
  await sleep(windowMs);
  const ms = performance.now() - began;
  const { user, system } = process.cpuUsage(ownBefore);
  return { ...takeTally(meter), ms, serverCpu: cpuMicroseconds(pid) - cpuBefore, harnessCpu: user + system };
}
