// A listener is a cursor on the log. It takes live frames while it keeps up, and goes back to the log when it does not.
import { setImmediate as breathe } from 'node:timers/promises';
import type { Entry } from '../schema/entries.ts';
import type { Problem } from '../schema/problem.ts';
import { ENTRIES_AT_ONCE, readEntries } from '../store/log.ts';
import type { Db, SessionRef } from '../store/tables.ts';
import { type Feed, type Frame, finalSnapshot, frameOf, type Snapshot } from './feed.ts';

const FIRST_PAGE = 16;

export interface Sink {
  send(frame: Frame): void;
  /** If it can take no more for now, a promise of the moment when it can, or has gone. */
  blocked(): Promise<void> | undefined;
  /** Nothing more will be sent. With a reason, that is before the end that was asked for. */
  end(reason?: unknown): void;
  /** A write has failed. The run will go on once writes succeed. */
  stalled?(problem: Problem): void;
}

export interface Span {
  after: number;
  /** The log's end when the listener arrived. What lies beyond is news to it, even if it has to be read from the log. */
  head: number;
  /** The last entry that is wanted. */
  until?(entry: Entry): boolean;
}

/** Gives a function that stops it. */
export function listen(db: Db, feed: Feed, ref: SessionRef, { after, head, until }: Span, sink: Sink): () => void {
  let cursor = after;
  /** The last event that the feed has sent, whether or not it was passed on. */
  let published = 0;
  /** Entries may have been added, unannounced, since the page that is being read. */
  let stale = false;
  /** Turns whose end was read from the log ahead of the feed, which may still be sending their text. */
  const ended = new Set<string>();
  let state: 'reading' | 'live' | 'stopped' = 'reading';

  const unsubscribe = feed.subscribe(ref, {
    take(frame) {
      published = frame.id ?? published;
      if (published >= cursor) ended.clear();
      if (state !== 'live') return;
      if (sink.blocked()) catchUp();
      else if (frame.id === undefined ? !ended.has(frame.event.message_id) : frame.id > cursor) pass(frame);
    },
    expect(seq) {
      stale ||= state === 'reading' && seq > cursor;
      if (state === 'live' && seq > cursor) catchUp();
    },
    upset: (problem) => (problem.code === 'storage_unavailable' ? sink.stalled?.(problem) : stop(problem)),
  });

  function stop(reason?: unknown): void {
    if (state === 'stopped') return;
    state = 'stopped';
    unsubscribe();
    sink.end(reason);
  }

  function pass(frame: Frame): void {
    sink.send(frame);
    if (frame.id === undefined) return;
    cursor = frame.id;
    if (until?.(frame.entry)) stop();
  }

  function catchUp(): void {
    state = 'reading';
    read().catch(stop);
  }

  async function read(): Promise<void> {
    // Turns whose start was read here. The listener holds no text of theirs that needs replacing.
    const unseen = new Set<string>();
    for (let size = FIRST_PAGE, more = true; more; ) {
      await sink.blocked();
      stale = false;
      const { count, passed } = await readPage(size, unseen);
      if (state === 'stopped') return;
      more = passed < count || count === size || published > cursor || stale;
      if (count === size) await breathe();
      size = passed < count ? passed + 1 : Math.min(2 * size, ENTRIES_AT_ONCE);
    }
    state = 'live';
    for (const frame of feed.snapshots(ref.id)) if (!ended.has(frame.event.message_id)) sendText(frame, unseen);
  }

  /** What a blocked listener cannot take is dropped and read again later, so that it holds no memory meanwhile. */
  async function readPage(limit: number, unseen: Set<string>): Promise<{ count: number; passed: number }> {
    const page = await readEntries(db, ref, cursor, { eventsOnly: true, limit });
    if (page.length) ended.clear();
    let passed = 0;
    for (const logged of page) {
      if (state === 'stopped' || sink.blocked()) break;
      const { seq, entry } = logged;
      if (entry.type === 'turn.started') unseen.add(entry.message_id);
      if (entry.type === 'message.created' && entry.message.role === 'agent') {
        const { id, usage } = entry.message;
        const mayHoldText = !unseen.has(id) && after > 0 && usage !== null;
        if (mayHoldText || seq > head) sendText(finalSnapshot(entry.message), unseen);
        unseen.delete(id);
        ended.add(id);
      }
      const frame = frameOf(logged);
      if (frame) pass(frame);
      passed++;
    }
    return { count: page.length, passed };
  }

  /** The stream of an input tells its turns from their start, so there a turn's text so far is its first delta. */
  function sendText(snapshot: Snapshot, unseen: Set<string>): void {
    const { message_id, text } = snapshot.event;
    if (!until || !unseen.has(message_id)) sink.send(snapshot);
    else if (text) sink.send({ event: { type: 'turn.delta', message_id, text } });
  }

  catchUp();
  return stop;
}
