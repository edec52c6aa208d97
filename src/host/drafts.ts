// The text of turns under way, which is never stored.
import type { LiveEvent } from '../schema/events.ts';

/** Many sessions' replies are read and sent on one beat. Tokens in a row cost a fraction of each on its own. */
const BEAT_MS = 40;
/** Any more get a beat of their own, or the last would wait long for the others. Fewer would cost more CPU. */
const DRAFTS_ON_A_BEAT = 128;

export interface TurnRef {
  message_id: string;
  speaker: string;
  path: string[];
}

/** What happened to a draft. `at` is how long its text was before. */
export type DraftChange = Pick<Draft, 'turn' | 'version' | 'text'> &
  ({ type: 'grew'; at: number; reasoning: string } | { type: 'replaced' });

export interface Draft {
  turn: TurnRef;
  /** Zero until the turn starts over. A node that missed that must not add the new text to the old. */
  version: number;
  /** What a listener that has missed nothing holds. */
  sent: string;
  text: string;
  reasoning: string;
  /** Whether any reasoning has been sent. */
  thinking: boolean;
  awaitsBeat: boolean;
  /** Adds what the model has sent since the last beat. */
  read?: () => void;
  tell(change: DraftChange): void;
}

/** Those that await the newest beat. Not a Set, whose churn keeps garbage alive until a full collection. */
let onBeat: Draft[] = [];

export function newDraft(turn: TurnRef, tell: Draft['tell']): Draft {
  return {
    turn,
    version: 0,
    sent: '',
    text: '',
    reasoning: '',
    thinking: false,
    awaitsBeat: false,
    read: undefined,
    tell,
  };
}

/** A turn's first words go out at once, and the rest on the beat. */
export function extend(draft: Draft, text: string, reasoning: string): void {
  draft.text += text;
  draft.reasoning += reasoning;
  if (text ? !draft.sent : !draft.thinking) flush(draft);
  else awaitBeat(draft);
}

/** Calls `read` when more text is wanted: at once until the first words have gone out, and then on the beat. */
export function whenWanted(draft: Draft, read: () => void): void {
  if (!draft.sent) return void read();
  draft.read = read;
  awaitBeat(draft);
}

function awaitBeat(draft: Draft): void {
  if (draft.awaitsBeat) return;
  draft.awaitsBeat = true;
  if (onBeat.length === DRAFTS_ON_A_BEAT) onBeat = [];
  if (onBeat.push(draft) === 1) setTimeout(beat, BEAT_MS, onBeat);
}

function beat(drafts: Draft[]): void {
  if (onBeat === drafts) onBeat = [];
  for (const draft of drafts) {
    draft.read?.();
    draft.awaitsBeat = false;
    flush(draft);
  }
}

export function flush(draft: Draft): void {
  const { turn, version, sent, text, reasoning } = draft;
  discardUnsent(draft);
  draft.sent += text;
  draft.thinking ||= reasoning !== '';
  if (text || reasoning) draft.tell({ type: 'grew', turn, version, at: sent.length, text, reasoning });
}

export function replace(draft: Draft, text: string, version = Math.random()): void {
  draft.version = version;
  draft.sent = text;
  draft.text = '';
  draft.tell({ type: 'replaced', turn: draft.turn, version, text });
}

export function discardUnsent(draft: Draft): void {
  draft.text = '';
  draft.reasoning = '';
}

export function eventsOf(change: DraftChange): LiveEvent[] {
  const { turn, text } = change;
  if (change.type === 'replaced') return [{ type: 'turn.snapshot', ...turn, text }];
  const { message_id } = turn;
  const events: LiveEvent[] = change.reasoning ? [{ type: 'turn.reasoning', message_id, text: change.reasoning }] : [];
  if (text) events.push({ type: 'turn.delta', message_id, text });
  return events;
}
