import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { openSqlite } from '../../src/store/sqlite.ts';
import { putTeam, teamNames } from '../../src/store/teams.ts';
import { scratchFolder } from '../support/plenum.ts';

const MIB = 2 ** 20;

function opened() {
  const folder = scratchFolder();
  const database = openSqlite(folder, { beside: false });
  onTestFinished(database.close);
  let teams = 0;
  async function store(mebibytes) {
    for (const last = teams + mebibytes; teams < last; teams++)
      await putTeam(database.db, 'default', `t${teams}`, { description: 'x'.repeat(MIB) });
  }
  const file = path.join(folder, 'plenum.db');
  return { ...database, file, store, logMiB: () => statSync(`${file}-wal`).size / MIB };
}

test('the write-ahead log stays short under writes that never pause', async () => {
  const { db, store, logMiB } = opened();
  await store(40);
  expect(logMiB()).toBeLessThan(12);
  expect(await teamNames(db, 'default')).toHaveLength(40);
});

test('a reader holds up neither writes nor a scrub, and the log is emptied once it has gone', async () => {
  const { file, store, scrub, logMiB } = opened();
  const reader = new Sqlite(file);
  reader.exec('begin').prepare('select * from teams').all();
  await store(20);
  await scrub();
  expect(logMiB()).toBeGreaterThan(20);

  reader.close();
  await scrub();
  expect(logMiB()).toBe(0);
});

test('closing leaves the database in one file', async () => {
  const { file, store, close } = opened();
  await store(10);
  await close();
  expect(readdirSync(path.dirname(file)).sort()).toEqual(['plenum.db', 'plenum.lock']);
});
