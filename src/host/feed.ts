// Fans a session's events and live text out to its listeners.
import type { World } from '../chat/world.ts';
import { type Entry, eventOf, type Logged } from '../schema/entries.ts';
import type { LiveEvent, StoredEvent } from '../schema/events.ts';
import type { Message } from '../schema/message.ts';
import { notFound, type Problem } from '../schema/problem.ts';
import type { SessionRef } from '../store/tables.ts';
import {
  type Draft,
  type DraftChange,
  discardUnsent,
  eventsOf,
  extend,
  flush,
  newDraft,
  replace,
  type TurnRef,
  whenWanted,
} from './drafts.ts';

export type Frame = ({ id: number; event: StoredEvent; entry: Entry } | { id?: undefined; event: LiveEvent }) & {
  /** Its encoding, kept by the first listener for the others. */
  wire?: string;
  timesSent?: number;
};

export type Snapshot = { event: Extract<LiveEvent, { type: 'turn.snapshot' }> };

/** `after` is the last event before these, so that a listener can tell if it has missed any. */
export type Change = DraftChange | { type: 'logged'; after: number; head: number; events: Logged[] };

export interface Subscriber {
  take(frame: Frame): void;
  /** The log has events up to `seq` at least, and no more of those will be sent. */
  expect(seq: number): void;
  /** The session is gone, the server is stopping, or a write has failed. */
  upset(problem: Problem): void;
}

/** Carries changes to other nodes, and asks them for the text of turns that they are running. */
interface Relay {
  change(sessionId: string, change: Change): void;
  watch(sessionId: string): void;
}

interface Channel {
  ref?: SessionRef;
  subscribers: Set<Subscriber>;
  drafts: Map<string, Draft>;
  /** Its drafts are copies of another node's, kept only for the listeners here. */
  mirrored: boolean;
  /** How far the log has been passed on. */
  head: number;
}

export interface Feed {
  subscribe(ref: SessionRef, subscriber: Subscriber): () => void;
  snapshots(sessionId: string): Snapshot[];
  publish(sessionId: string, change: Extract<Change, { type: 'logged' }>): void;
  drafts(sessionId: string): World['drafts'];
  dropDrafts(sessionId: string): void;
  /** Tells a session's listeners of a problem. With no id, every session's. */
  upset(problem: Problem, sessionId?: string): void;

  // For several nodes.
  relay(relay: Relay): void;
  retell(sessionId: string): void;
  /** Gives false if it cannot be applied, because some earlier text is missing. */
  mirror(sessionId: string, change: Change): boolean;
  expect(sessionId: string, head: number): void;
  hasListeners(sessionId: string): boolean;
  listenedTo(): SessionRef[];
}

export function frameOf({ seq, entry }: Logged): Frame | undefined {
  const event = eventOf(entry);
  return event && { id: seq, event, entry };
}

export function finalSnapshot({ id, content, author, path }: Message): Snapshot {
  return { event: { type: 'turn.snapshot', message_id: id, text: content, speaker: author, path } };
}

export function sessionDeleted(id: string): Problem {
  return notFound('session', id, ' It has been deleted.');
}

export function createFeed(): Feed {
  const channels = new Map<string, Channel>();
  const draftsOf = (sessionId: string): Draft[] => [...(channels.get(sessionId)?.drafts.values() ?? [])];
  let relay: Relay | undefined;

  function channelOf(sessionId: string): Channel {
    const channel = channels.get(sessionId) ?? { subscribers: new Set(), drafts: new Map(), mirrored: false, head: 0 };
    channels.set(sessionId, channel);
    return channel;
  }

  function tidy(sessionId: string): void {
    const channel = channels.get(sessionId);
    if (channel && !channel.subscribers.size && (channel.mirrored || !channel.drafts.size)) channels.delete(sessionId);
  }

  function draftOf(sessionId: string, turn: TurnRef, { mirrored }: { mirrored: boolean }): Draft {
    const channel = Object.assign(channelOf(sessionId), { mirrored });
    const tell = (change: DraftChange): void => {
      if (channel.subscribers.size) for (const event of eventsOf(change)) send(channel, { event });
      relay?.change(sessionId, change);
    };
    const draft = channel.drafts.get(turn.message_id) ?? newDraft(turn, tell);
    channel.drafts.set(turn.message_id, draft);
    return draft;
  }

  const publish: Feed['publish'] = (sessionId, change) => {
    const channel = channelOf(sessionId);
    for (const subscriber of channel.subscribers) subscriber.expect(change.after);
    for (const logged of change.events) {
      settle(channel, logged.entry);
      const frame = channel.subscribers.size ? frameOf(logged) : undefined;
      if (frame) send(channel, frame);
    }
    channel.head = change.head;
    relay?.change(sessionId, change);
    tidy(sessionId);
  };

  return {
    publish,
    snapshots: (sessionId) =>
      draftsOf(sessionId).map(({ turn, sent }) => ({ event: { type: 'turn.snapshot', ...turn, text: sent } })),
    hasListeners: (sessionId) => Boolean(channels.get(sessionId)?.subscribers.size),
    listenedTo: () => [...channels.values()].flatMap(({ ref, subscribers }) => (ref && subscribers.size ? [ref] : [])),

    subscribe(ref, subscriber) {
      const { subscribers } = Object.assign(channelOf(ref.id), { ref });
      if (!subscribers.size) relay?.watch(ref.id);
      subscribers.add(subscriber);
      return () => {
        subscribers.delete(subscriber);
        tidy(ref.id);
      };
    },

    drafts: (sessionId) => ({
      open(turn) {
        const draft = draftOf(sessionId, turn, { mirrored: false });
        return {
          text: (text) => extend(draft, text, ''),
          reasoning: (text) => extend(draft, '', text),
          restart: () => replace(draft, ''),
          whenWanted: (read) => whenWanted(draft, read),
        };
      },
      read(messageId) {
        const draft = channels.get(sessionId)?.drafts.get(messageId);
        return draft ? draft.sent + draft.text : '';
      },
    }),

    dropDrafts(sessionId) {
      draftsOf(sessionId).forEach(discardUnsent);
      channels.get(sessionId)?.drafts.clear();
      tidy(sessionId);
    },

    upset(problem, sessionId) {
      const upset = sessionId === undefined ? [...channels.values()] : [channels.get(sessionId)];
      for (const subscriber of upset.flatMap((channel) => [...(channel?.subscribers ?? [])])) subscriber.upset(problem);
    },

    relay(given) {
      relay = given;
    },

    retell(sessionId) {
      for (const { turn, version, sent } of draftsOf(sessionId))
        relay?.change(sessionId, { type: 'replaced', turn, version, text: sent });
    },

    mirror(sessionId, change) {
      if (change.type === 'logged') {
        publish(sessionId, change);
        return true;
      }
      const { turn, version, text } = change;
      const held = channels.get(sessionId)?.drafts.get(turn.message_id) ?? { version: 0, sent: '' };
      if (change.type === 'grew' && (version !== held.version || change.at !== held.sent.length)) return false;
      const draft = draftOf(sessionId, turn, { mirrored: true });
      if (change.type === 'replaced') replace(draft, text, version);
      else flush(Object.assign(draft, { text, reasoning: change.reasoning }));
      return true;
    },

    expect(sessionId, head) {
      const channel = channels.get(sessionId);
      if (!channel || head <= channel.head) return;
      channel.head = head;
      for (const subscriber of channel.subscribers) subscriber.expect(head);
    },
  };
}

function send({ subscribers }: Channel, frame: Frame): void {
  for (const subscriber of subscribers) subscriber.take(frame);
}

/** Leaves listeners holding exactly the text with which a turn ended, and lets go of its draft. */
function settle(channel: Channel, entry: Entry): void {
  const { drafts } = channel;
  if (entry.type === 'message.created' && entry.message.role === 'agent') {
    const draft = drafts.get(entry.message.id);
    if (draft) flush(draft);
    if ((draft?.sent ?? '') !== entry.message.content) send(channel, finalSnapshot(entry.message));
    drafts.delete(entry.message.id);
  } else if (entry.type === 'run.waiting') {
    drafts.forEach(flush);
    drafts.clear();
  } else if (entry.type === 'turn.abandoned' || entry.type === 'run.finished') {
    for (const [id, draft] of drafts) {
      if (entry.type === 'turn.abandoned' && id !== entry.message_id) continue;
      discardUnsent(draft);
      if (draft.sent) replace(draft, '');
      drafts.delete(id);
    }
  }
}
