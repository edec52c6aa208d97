// Opens the SQLite database: one process only, migrated, and durable at each commit.

import { mkdirSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { Kysely, SqliteDialect } from 'kysely';
import { LRUCache } from 'lru-cache';
import { Problem } from '../schema/problem.ts';
import { createCheckpoints } from './checkpoints.ts';
import type { Database } from './database.ts';
import { migrationsAfter } from './migrations.ts';
import type { Tables } from './tables.ts';

/** A process that was just killed may take a moment to let go. */
const LOCK_WAIT_MS = 1000;

export const SQLITE_FILE = 'plenum.db';
const BUSY_MS = 5000;

export function openSqlite(directory: string, { beside }: { beside: boolean }): Database {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  let lock = beside ? undefined : takeLock(directory);
  const sqlite = new Sqlite(path.join(directory, SQLITE_FILE), { timeout: BUSY_MS });
  const shut = (): void => {
    sqlite.close();
    lock?.close();
  };
  try {
    // For a new database. Rows the size of a message leave less of a larger page unused.
    sqlite.pragma('page_size = 8192');
    for (const { version, sql } of migrationsAfter(
      Number(sqlite.pragma('user_version', { simple: true })),
      sqlite.name,
    )) {
      // Never under a server that is using it.
      lock ??= takeLock(directory);
      sqlite.transaction(() => sqlite.exec(sql).pragma(`user_version = ${version}`))();
    }
  } catch (error) {
    shut();
    throw error;
  }
  sqlite.exec('pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = on');
  // The system caches the file too. A small cache here also spreads a large transaction's writing over its parts.
  sqlite.pragma('cache_size = -2000');

  // A transaction takes the write lock at once: one that asks later fails if a command-line tool has written meanwhile.
  const statements = new LRUCache<string, Sqlite.Statement>({
    max: 200,
    memoMethod: (sql) => sqlite.prepare(sql === 'begin' ? 'begin immediate' : sql),
  });
  const prepare = (sql: string): Sqlite.Statement => {
    // Kysely runs the statement in this same tick.
    if (sql === 'commit') queueMicrotask(checkpoints.afterCommit);
    return statements.memo(sql);
  };
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database: { prepare, close() {} } }) });
  const checkpoints = createCheckpoints(db, sqlite);
  return {
    db,
    scrub: checkpoints.empty,
    close: () =>
      db.connection().execute(async () => {
        await checkpoints.stop();
        shut();
      }),
  };
}

/** A file of its own, so that the database stays open to readers. The system frees it however the process ends. */
function takeLock(directory: string): Sqlite.Database {
  const lock = new Sqlite(path.join(directory, 'plenum.lock'), { timeout: LOCK_WAIT_MS });
  try {
    return lock.exec('pragma journal_mode = memory; begin exclusive');
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new Problem(
      500,
      'database_in_use',
      `Another Plenum process is using ${directory}. Stop it, or set PLENUM_DATA_DIR to another folder.`,
    );
  }
}
