// Moves SQLite's write-ahead log into the database on another thread. That is megabytes and two syncs, for which
// queries wait, but text that is streaming does not.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import type { Db } from './tables.ts';

const WORTH_MOVING_PAGES = 1000;
/** Should the thread not start, SQLite moves the log by itself at this length. */
const MOST_PAGES = 4000;

// It does not wait for a backup that is reading, since every query would wait with it.
const THREAD = `
  const { parentPort, workerData: { library, file } } = require('node:worker_threads');
  const Sqlite = require(library);
  let sqlite;
  parentPort.on('message', (mode) => {
    try {
      sqlite ??= new Sqlite(file, { fileMustExist: true, timeout: 0 });
      sqlite.pragma('wal_checkpoint(' + mode + ')');
      parentPort.postMessage(null);
    } catch ({ message, code }) {
      parentPort.postMessage({ message, code });
    }
  });`;

export interface Checkpoints {
  /** Has the log moved, if it has grown long. */
  afterCommit(): void;
  /** Moves the log, and cuts its file to nothing. */
  empty(): Promise<void>;
  /** The caller must hold the connection, so that no move is under way. */
  stop(): Promise<unknown>;
}

export function createCheckpoints(db: Db, sqlite: Sqlite.Database): Checkpoints {
  sqlite.pragma(`wal_autocheckpoint = ${MOST_PAGES}`);
  const measure = sqlite.prepare<[], { log: number; checkpointed: number }>('pragma wal_checkpoint(noop)');
  let thread: Worker | undefined;

  function start(): Worker {
    const workerData = { library: createRequire(import.meta.url).resolve('better-sqlite3'), file: sqlite.name };
    const worker = new Worker(THREAD, { eval: true, execArgv: [], workerData });
    // Waiting for its answer keeps the process alive, and nothing else should.
    worker.unref();
    return worker.on('error', () => {
      thread = undefined;
    });
  }

  function move(mode: 'passive' | 'truncate'): Promise<void> {
    return db.connection().execute(async () => {
      if (!sqlite.open) return;
      thread ??= start();
      thread.postMessage(mode);
      const [failure] = await once(thread, 'message');
      if (failure) throw new Sqlite.SqliteError(failure.message, failure.code);
    });
  }

  async function moveIfLong(): Promise<void> {
    const { log = 0, checkpointed = 0 } = measure.get() ?? {};
    if (log - checkpointed >= WORTH_MOVING_PAGES) await move('passive');
  }

  return {
    // After a failure the log is still whole, and a full or broken disk will show in a commit.
    afterCommit: () => void moveIfLong().catch(() => {}),
    empty: () => move('truncate'),
    stop: async () => thread?.terminate(),
  };
}
