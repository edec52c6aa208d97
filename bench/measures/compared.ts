// The measures in which Plenum stands beside its peers.
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  converse,
  MOST_HELD_MS,
  newMeter,
  ON_TIME_MS,
  PACE_MS,
  probe,
  type Tally,
  underLoad,
  type Window,
  watch,
} from '../load.ts';
import { options, sized } from '../options.ts';
import { mebibytes, resetPeakMemory } from '../proc.ts';
import { type Kind, type Server, STORING, start, withServer } from '../servers.ts';
import { createTable, percentile } from '../table.ts';

type Figures = Record<string, number>;

const BURST_CHATS = sized(20);
const PACED_CHATS = sized(100);
/** A full garbage collection comes about every 15 seconds, and a shorter window would count one or none by chance. */
const PACED_WINDOWS = 4;
const REVIEW = { turns: 6, thinkMs: 100 };
/** A run may make 200 model calls by default, so a long chat is several runs. */
const TURNS_PER_RUN = 100;

/** Each run has its own process of each server, which lasts from table to table. */
const pool = new Map<string, Server>();

async function serverFor(kind: Kind, key: string): Promise<Server> {
  const started = pool.get(key);
  if (started) return started;
  const server = await start(kind);
  pool.set(key, server);
  // Long enough for the code of a turn, and not only that of a token, to have been compiled.
  await underLoad(server, { chats: 2, paceMs: 0 }, () => sleep(options.windowMs));
  return server;
}

async function compare(
  title: string,
  kinds: Kind[],
  measure: (server: Server) => Promise<Figures>,
  { fatal } = { fatal: false },
): Promise<void> {
  const table = createTable(title, 'plenum');
  for (let run = 0; run < options.runs; run++) {
    for (const kind of kinds) {
      const key = `${kind.name} ${run}`;
      let reusable = false;
      await table.attempt(kind.name, async () => {
        table.note(kind.name, await measure(await serverFor(kind, key)));
        reusable = !fatal;
      });
      if (reusable) continue;
      await pool.get(key)?.stop();
      pool.delete(key);
    }
  }
  table.print();
}

const among = (kinds: Kind[], ...names: Kind['name'][]): Kind[] => kinds.filter(({ name }) => names.includes(name));
const harnessShare = ({ harnessCpu, ms }: Window): Figures => ({ 'Harness CPU, % of a core': harnessCpu / ms / 10 });

const cpuFigures = (window: Window): Figures => ({
  'Server CPU per token, µs': window.serverCpu / window.tokens,
  'Tokens a second': (1000 * window.tokens) / window.ms,
  ...harnessShare(window),
});

export const latencyFigures = ({ firstMs, betweenMs }: Tally, suffix = ''): Figures => ({
  [`Before the first token, p50${suffix}, ms`]: percentile(firstMs, 0.5),
  [`Before the first token, p99${suffix}, ms`]: percentile(firstMs, 0.99),
  [`Between turns, p50${suffix}, ms`]: percentile(betweenMs, 0.5),
  [`Between turns, p99${suffix}, ms`]: percentile(betweenMs, 0.99),
  [`Chats timed${suffix}`]: firstMs.length,
});

const pacedLoads = new WeakMap<Server, { window: Window; probed: Tally }>();

/** One load serves three tables. The probe's short chats come after the window, so their CPU is not counted. */
async function pacedLoad(server: Server): Promise<{ window: Window; probed: Tally }> {
  const result =
    pacedLoads.get(server) ??
    (await underLoad(server, { chats: PACED_CHATS, paceMs: PACE_MS }, async (meter) => ({
      window: await watch(server, meter, PACED_WINDOWS * options.windowMs),
      probed: await probe(server, meter),
    })));
  pacedLoads.set(server, result);
  return result;
}

export function paced(kinds: Kind[]): Promise<void> {
  return compare(`Paced: ${PACED_CHATS} chats at ${1000 / PACE_MS} tokens a second`, kinds, async (server) =>
    cpuFigures((await pacedLoad(server)).window),
  );
}

export function latency(kinds: Kind[]): Promise<void> {
  return compare('Time that the server adds', kinds, async (server) => {
    const { probed } = await pacedLoad(server);
    return {
      ...latencyFigures(await probe(server, newMeter(), options.windowMs / 2), ', idle'),
      ...latencyFigures(probed, `, ${PACED_CHATS} chats`),
    };
  });
}

export function held(kinds: Kind[]): Promise<void> {
  return compare('The longest that text was held back', kinds, async (server) => {
    const { window } = await pacedLoad(server);
    const alone = newMeter();
    await converse(await server.open('round'), { paceMs: PACE_MS, tokensIn: () => 10 }, alone);
    return {
      'Any token, idle, ms': alone.tally.heldMs,
      "A turn's first, idle, ms": percentile(alone.tally.firstHeldMs, 1),
      [`Any token, ${PACED_CHATS} chats, ms`]: window.heldMs,
      [`Tokens over ${MOST_HELD_MS} ms, ${PACED_CHATS} chats, %`]: (100 * window.heldTooLong) / window.tokens,
      [`A turn's first, ${PACED_CHATS} chats, ms`]: percentile(window.firstHeldMs, 1),
    };
  });
}

export function burst(kinds: Kind[]): Promise<void> {
  return compare(`Burst: ${BURST_CHATS} chats with no delay between tokens`, kinds, (server) =>
    underLoad(server, { chats: BURST_CHATS, paceMs: 0 }, async (meter) => cpuFigures(await watch(server, meter))),
  );
}

export function review(kinds: Kind[]): Promise<void> {
  const title = `Review loop: ${REVIEW.turns} turns, ${REVIEW.thinkMs} ms for each model call`;
  return compare(title, among(kinds, 'plenum', 'autogen', 'semantic-kernel'), async (server) => {
    await converse(await server.open('review'), {});
    const figures: Figures = {};
    for (const team of ['round', 'review'] as const) {
      const session = await server.open(team);
      const began = performance.now();
      const { calls, tripsAtTurn } = await converse(session, REVIEW);
      const label = team === 'round' ? 'Fixed order' : 'Selector and judge';
      figures[`${label}: wall time, ms`] = performance.now() - began;
      figures[`${label}: model calls`] = calls;
      figures[`${label}: round trips from turn to turn`] =
        (Math.max(...tripsAtTurn) - Math.min(...tripsAtTurn)) / (REVIEW.turns - 1);
    }
    return figures;
  });
}

export async function crowd(kinds: Kind[]): Promise<void> {
  for (const chats of options.chats ?? [sized(500)]) {
    const measure = (server: Server): Promise<Figures> => {
      resetPeakMemory(server.pid);
      return underLoad(server, { chats, paceMs: PACE_MS, fatal: true }, async (meter) => {
        const window = await watch(server, meter);
        const due = (chats * window.ms) / PACE_MS;
        return {
          [`Tokens on time (within ${ON_TIME_MS} ms), %`]: (100 * window.onTime) / due,
          'Tokens delivered, %': (100 * window.tokens) / due,
          'Peak memory, MiB': mebibytes(server.pid, 'VmHWM'),
          ...harnessShare(window),
        };
      });
    };
    await compare(`Crowd: ${chats} paced chats`, kinds, measure, { fatal: true });
  }
}

function bytesStored({ folder }: Server): number {
  const data = path.join(folder, 'data');
  return readdirSync(data).reduce((total, file) => total + statSync(path.join(data, file)).size, 0);
}

/** A count of bytes does not vary as a time does, so this runs once. */
export async function disk(kinds: Kind[]): Promise<void> {
  const table = createTable('Disk for one chat', 'plenum');
  for (const kind of among(kinds, ...STORING)) {
    // LangGraph stores the whole history at every step, so 2,000 turns would take gigabytes.
    for (const turns of (kind.name === 'plenum' ? [200, 2000] : [200]).map(sized)) {
      await table.attempt(kind.name, async () => {
        const empty = await start(kind);
        await empty.stop();
        const before = bytesStored(empty);
        let text = 0;
        await withServer(start(kind, empty.folder), async (server) => {
          const session = await server.open('long');
          for (let left = turns; left > 0; left -= TURNS_PER_RUN) {
            const { task, replies } = await converse(session, { turns: Math.min(left, TURNS_PER_RUN) });
            text += task.length + replies.join('').length;
          }
        });
        const grown = bytesStored(empty) - before;
        table.note(kind.name, {
          [`${turns} turns, KiB`]: grown / 1024,
          [`${turns} turns, times its text`]: grown / text,
        });
      });
    }
  }
  table.print();
}
