// The tables of migrations/, as Kysely sees them.
import { setImmediate as breathe } from 'node:timers/promises';
import type { Kysely } from 'kysely';
import type { Session } from '../schema/session.ts';
import type { AgendaTables } from './agenda-tables.ts';

/** No query can name a session without its workspace. */
export interface SessionRef {
  workspace: string;
  id: string;
}

interface OfSession {
  workspace: string;
  session_id: string;
}

export interface Tables extends AgendaTables {
  teams: { workspace: string; name: string; spec: string };
  sessions: SessionRef & {
    title: string | null;
    metadata: string;
    deliver: string | null;
    created_at: number;
    status: Session['status'];
    progress: string;
    head: number;
    configured_at: number;
    reset_at: number;
    epoch: number;
    running_since: number;
    updated_at: number;
  };
  entries: OfSession & { seq: number; at: number; type: string; public: number; data: string };
  messages: OfSession & { seq: number; id: string; run_id: string | null };
  runs: OfSession & { id: string; seq: number; latest: number; since: number };
  receipts: { workspace: string; key: string; fingerprint: string; value: string; session_id: string | null };
  api_keys: {
    hash: string;
    id: string;
    workspace: string;
    label: string;
    created_at: number;
    revoked_at: number | null;
  };
  tokens: OfSession & {
    hash: string;
    id: string;
    author: string | null;
    can: string;
    expires_at: number;
    key_hash: string | null;
  };
  inbox: OfSession & { id: string; body: string; reply: string | null; created_at: number };
  usage: Record<'workspace' | 'day' | 'team' | 'speaker' | 'model', string> &
    Record<
      | 'input_tokens'
      | 'output_tokens'
      | 'cached_tokens'
      | 'model_calls'
      | 'cost'
      | 'unpriced_calls'
      | 'estimated_calls',
      number
    >;
  blobs: { workspace: string; id: string; erase_at: number | null };
  pieces: { workspace: string; id: string; number: number; bytes: Buffer };
  files: {
    workspace: string;
    id: string;
    session_id: string | null;
    name: string;
    media_type: string;
    size: number;
    listed: number;
    created_at: number;
  };
}

export type Db = Kysely<Tables>;
export type Receipt = Tables['receipts'];

export function rowsOf({ workspace, id }: SessionRef): OfSession {
  return { workspace, session_id: id };
}

/** SQL takes only so many parameters in one statement. */
const ROWS_AT_ONCE = 500;

export function inChunks<T>(rows: T[], size = ROWS_AT_ONCE): T[][] {
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, at) => rows.slice(at * size, (at + 1) * size));
}

/** SQLite works on the main thread, so a long job pauses between its parts, and other chats' text flows meanwhile. */
export async function inParts(count: number, work: (from: number, to: number) => Promise<unknown>): Promise<void> {
  for (let from = 0; from < count; from += ROWS_AT_ONCE) {
    if (from) await breathe();
    await work(from, Math.min(from + ROWS_AT_ONCE, count));
  }
}
