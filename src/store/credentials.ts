// API keys and session tokens, which are stored only as hashes.

import { sql } from 'kysely';
import type { Token } from '../schema/access.ts';
import { type Page, type PageQuery, pageOf } from '../schema/page.ts';
import { holdSession } from './hold.ts';
import { prepared } from './prepared.ts';
import { saveReceipt } from './receipts.ts';
import { sessionRow } from './sessions.ts';
import { type Db, inChunks, type Receipt, rowsOf, type SessionRef, type Tables } from './tables.ts';
import { write } from './write.ts';

export type KeyRow = Tables['api_keys'];

const selectKey = prepared((db, { hash }: { hash: string }) =>
  db.selectFrom('api_keys').selectAll().where('hash', '=', hash).where('revoked_at', 'is', null),
);
const selectOtherKey = prepared((db, { id }: { id: string }) =>
  db.selectFrom('api_keys').select('id').where('id', '!=', id).limit(sql.lit(1)),
);

export async function findKey(db: Db, hash: string): Promise<KeyRow | undefined> {
  return (await selectKey(db, { hash })).rows[0];
}

/** Revoked keys count too. */
export async function hasKeys(db: Db, exceptId = ''): Promise<boolean> {
  return (await selectOtherKey(db, { id: exceptId })).rows.length > 0;
}

export function listKeys(db: Db): Promise<KeyRow[]> {
  return db.selectFrom('api_keys').selectAll().orderBy('created_at').execute();
}

/** Gives false if its id is taken. */
export async function addKey(db: Db, key: KeyRow): Promise<boolean> {
  const result = await write(db, (transaction) =>
    transaction
      .insertInto('api_keys')
      .values(key)
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirst(),
  );
  return Boolean(result.numInsertedOrUpdatedRows);
}

/** Its tokens go with it. Gives whether there is such a key. One that was revoked before keeps its date. */
export function revokeKey(db: Db, id: string): Promise<boolean> {
  return write(db, async (transaction) => {
    const key = await transaction
      .updateTable('api_keys')
      .set((eb) => ({ revoked_at: eb.fn.coalesce('revoked_at', eb.val(Date.now())) }))
      .where('id', '=', id)
      .returning('hash')
      .executeTakeFirst();
    if (key) await transaction.deleteFrom('tokens').where('key_hash', '=', key.hash).execute();
    return key !== undefined;
  });
}

function tokenOf({ id, author, can, expires_at }: Tables['tokens']): Token {
  return { id, author, can: JSON.parse(can), expires_at: new Date(expires_at).toISOString() };
}

interface StoredToken {
  ref: SessionRef;
  token: Token;
  /** Stands for the key that made it. Null if the server needed none. */
  keyHash: string | null;
}

export async function findToken(db: Db, hash: string): Promise<StoredToken | undefined> {
  const row = await db
    .selectFrom('tokens')
    .selectAll()
    .where('hash', '=', hash)
    .where('expires_at', '>', Date.now())
    .executeTakeFirst();
  return row && { ref: { workspace: row.workspace, id: row.session_id }, token: tokenOf(row), keyHash: row.key_hash };
}

export async function listTokens(db: Db, ref: SessionRef, { limit, after = '' }: PageQuery): Promise<Page<Token>> {
  await sessionRow(db, ref);
  const rows = await db
    .selectFrom('tokens')
    .selectAll()
    .where((eb) => eb.and(rowsOf(ref)))
    .where('expires_at', '>', Date.now())
    .where('id', '>', after)
    .orderBy('id')
    .limit(limit + 1)
    .execute();
  return pageOf(rows.map(tokenOf), limit, ({ id }) => id);
}

export function addToken(
  db: Db,
  ref: SessionRef,
  hashes: Pick<Tables['tokens'], 'hash' | 'key_hash'>,
  token: Token,
  receipt?: Receipt,
): Promise<void> {
  return write(db, async (transaction) => {
    await holdSession(transaction, ref);
    await transaction
      .deleteFrom('tokens')
      .where((eb) => eb.and(rowsOf(ref)))
      .where('expires_at', '<=', Date.now())
      .execute();
    await transaction
      .insertInto('tokens')
      .values({
        ...rowsOf(ref),
        ...token,
        ...hashes,
        can: JSON.stringify(token.can),
        expires_at: Date.parse(token.expires_at),
      })
      .execute();
    await saveReceipt(transaction, receipt);
  });
}

/** Gives whether there was one. */
export async function deleteToken(db: Db, ref: SessionRef, id: string): Promise<boolean> {
  const result = await write(db, (transaction) =>
    transaction
      .deleteFrom('tokens')
      .where((eb) => eb.and({ ...rowsOf(ref), id }))
      .executeTakeFirst(),
  );
  return result.numDeletedRows > 0;
}

/** Those of the hashes that are still good, as a key or as a token. */
export async function validHashes(db: Db, hashes: string[]): Promise<Set<string>> {
  const valid = new Set<string>();
  for (const chunk of inChunks(hashes)) {
    const tokens = db
      .selectFrom('tokens')
      .select('hash')
      .where('hash', 'in', chunk)
      .where('expires_at', '>', Date.now());
    const rows = await db
      .selectFrom('api_keys')
      .select('hash')
      .where('hash', 'in', chunk)
      .where('revoked_at', 'is', null)
      .unionAll(tokens)
      .execute();
    for (const { hash } of rows) valid.add(hash);
  }
  return valid;
}
