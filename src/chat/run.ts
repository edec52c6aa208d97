// The one loop. It starts the jobs that are due and aborts those that are not, for new runs and recovered ones alike.
import type { Entry } from '../schema/entries.ts';
import { Problem } from '../schema/problem.ts';
import { BudgetSpent } from './call-model.ts';
import { due } from './due.ts';
import { apply } from './fold/index.ts';
import type { State } from './state.ts';
import type { Job, World } from './world.ts';

const NOT_DUE = new Error('the job is no longer due');

export interface Runner {
  /** Logs one step, and does whatever is then due. */
  append(entries: Entry[]): void;
  /** Aborts every job and starts no more. The log is left as it is, so the run can be resumed. */
  halt(): Promise<void>;
}

export function createRunner(state: State, world: World): Runner {
  const running = new Map<string, { abort: AbortController; done: Promise<void> }>();
  const calls = { open: 0 };
  let halted = false;

  function record(entries: Entry[]): void {
    const at = world.now();
    const step = entries.map((entry, index) => ({ seq: state.seq + 1 + index, at, entry }));
    for (const logged of step) apply(state, logged);
    if (step.length) world.write(step);
  }

  function append(entries: Entry[]): void {
    try {
      let step: Entry[] | undefined = entries;
      while (step) {
        record(step);
        step = reconcile();
      }
    } catch (error) {
      world.report(error, true);
    }
  }

  /** Gives the entries of the first job that finishes at once, since they change what is due. */
  function reconcile(): Entry[] | undefined {
    const jobs = halted ? [] : due(state);
    const unwanted = [...running].filter(
      ([key, { abort }]) => abort.signal.aborted || !jobs.some((job) => job.key === key),
    );
    for (const [, { abort }] of unwanted) abort.abort(NOT_DUE);
    // An aborted job still has its usage to record, so nothing moves on until it has ended.
    if (unwanted.length) return undefined;
    for (const job of jobs) {
      const entries = running.has(job.key) ? undefined : start(job);
      if (entries) return entries;
    }
    return undefined;
  }

  function start({ key, run }: Job): Entry[] | undefined {
    const abort = new AbortController();
    const outcome = run({ state, world, calls, signal: abort.signal, record: (entry) => record([entry]) });
    if (Array.isArray(outcome)) return outcome;
    const done = outcome
      .catch((error) => (abort.signal.aborted ? [] : [entryFor(error)]))
      .then((entries) => {
        running.delete(key);
        append(abort.signal.aborted ? [] : entries);
      });
    running.set(key, { abort, done });
    return undefined;
  }

  function entryFor(error: unknown): Entry {
    if (error instanceof BudgetSpent) return error.entry;
    if (error instanceof Problem) return { type: 'run.failed', error: { code: error.code, message: error.message } };
    world.report(error, false);
    return { type: 'run.failed', error: { code: 'internal_error', message: "The server's log has the cause." } };
  }

  async function halt(): Promise<void> {
    halted = true;
    reconcile();
    await Promise.all([...running.values()].map(({ done }) => done));
  }

  return { append, halt };
}
