import { setImmediate as breathe } from 'node:timers/promises';
import { apply } from '../chat/fold/index.ts';
import { newState, type State } from '../chat/state.ts';
import type { Logged } from '../schema/entries.ts';
import { notFound } from '../schema/problem.ts';
import { ENTRIES_AT_ONCE, readEntries } from '../store/log.ts';
import type { Db, SessionRef } from '../store/tables.ts';

/** The log after `after`, a page at a time, with a pause between pages for other sessions' sake. */
export async function* pagesOf(db: Db, ref: SessionRef, after = 0): AsyncGenerator<Logged[]> {
  for (let page = await readEntries(db, ref, after); page.length; ) {
    yield page;
    if (page.length < ENTRIES_AT_ONCE) return;
    await breathe();
    page = await readEntries(db, ref, page.at(-1)?.seq ?? after);
  }
}

export async function loadState(db: Db, ref: SessionRef): Promise<State> {
  const state = newState(ref.id);
  for await (const page of pagesOf(db, ref)) for (const logged of page) apply(state, logged);
  if (!state.seq) throw notFound('session', ref.id);
  return state;
}
