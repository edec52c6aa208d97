// What a key or a session token gives access to, for as long as it is good.

import { createHash, createHmac, scrypt, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { authorOf } from '../chat/inputs.ts';
import { DEFAULT_WORKSPACE, type NewToken, type Token } from '../schema/access.ts';
import { randomText } from '../schema/ids.ts';
import { notFound } from '../schema/problem.ts';
import { isLoopback, type Settings } from '../schema/settings/config.ts';
import type { Team } from '../schema/team.ts';
import { addKey, addToken, deleteToken, findKey, findToken, hasKeys, validHashes } from '../store/credentials.ts';
import { getSession } from '../store/sessions.ts';
import type { Db, SessionRef } from '../store/tables.ts';
import type { Caller, Once } from './idempotency.ts';

const TOKEN_PREFIX = 'plt_';
/** The key made at first start stands in for PLENUM_API_KEY, and gives way to it. */
const FIRST_KEY = 'key_first';
/** A revocation may come from another node or from the command line, so open streams are checked against the store. */
const RECHECK_MS = 1000;
/** Tells a token's seal from the hash of a stored key, in the same column. */
const SEAL_PREFIX = 'seal:';

export interface Grant {
  workspace: string;
  /** Of a stored key or token, which can be revoked. */
  hash?: string;
  /** Set if the grant is for one session only. */
  token?: Token & { sessionId: string };
  /** It was given, or its token was made, with no key. So it ends when the server comes to need one. */
  keyless?: boolean;
}

export interface Access {
  /** Whether it listens on loopback alone, and no key has ever been set. */
  isOpen(): Promise<boolean>;
  /** Makes a key if the server needs one and has none. */
  firstKey(): Promise<string | undefined>;
  grantOf(secret: string): Promise<Grant | undefined>;
  /** `salt` is something that the caller would send again with a repeat of the request, and that is not stored. */
  createToken(
    caller: Caller,
    sessionId: string,
    wanted: NewToken,
    from: { grant: Grant; salt: string },
  ): Promise<Token & { token: string }>;
  revokeToken(ref: SessionRef, id: string): Promise<void>;
  /** Calls `end` once the grant has been revoked or has expired. Gives a function that stops watching. */
  watch(grant: Grant, end: () => void): () => void;
}

const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');

export function isToken(secret: string): boolean {
  return secret.startsWith(TOKEN_PREFIX);
}

export async function createKey(
  db: Db,
  workspace: string,
  label: string,
  id = `key_${randomText(10)}`,
): Promise<string | undefined> {
  const key = `plenum_${randomText(40)}`;
  const added = await addKey(db, { id, hash: hashOf(key), workspace, label, created_at: Date.now(), revoked_at: null });
  return added ? key : undefined;
}

/**
 * Ties tokens to PLENUM_API_KEY, which a person may have chosen, and whose hash is therefore not stored.
 * A guess at the key can be tested against a seal only with the token in hand, and only through scrypt.
 */
function sealerFor(apiKey: string): (token: string) => Promise<string> {
  let stretched: Promise<Buffer> | undefined;
  return async (token) => {
    stretched ??= promisify<string, string, number, Buffer>(scrypt)(apiKey, 'plenum session tokens', 32);
    return (
      SEAL_PREFIX +
      createHmac('sha256', await stretched)
        .update(token)
        .digest('hex')
    );
  };
}

export function createAccess(db: Db, { apiKey, host }: Settings, once: Once): Access {
  let open = apiKey === undefined && isLoopback(host);
  const configured = apiKey === undefined ? undefined : Buffer.from(hashOf(apiKey));
  const sealOf = apiKey === undefined ? undefined : sealerFor(apiKey);
  const watched = new Map<() => void, Pick<Grant, 'hash' | 'keyless'>>();
  let timer: NodeJS.Timeout | undefined;

  async function isOpen(): Promise<boolean> {
    if (open && (await hasKeys(db, FIRST_KEY))) open = false;
    return open;
  }

  async function storedKeyGrant(hash: string): Promise<Grant | undefined> {
    const key = await findKey(db, hash);
    return key && !(configured && key.id === FIRST_KEY) ? { workspace: key.workspace, hash } : undefined;
  }

  /** A token is good only while whoever made it would still be let in. */
  async function admitsMaker(token: string, keyHash: string | null): Promise<boolean> {
    if (keyHash === null) return isOpen();
    if (keyHash.startsWith(SEAL_PREFIX)) return keyHash === (await sealOf?.(token));
    return (await storedKeyGrant(keyHash)) !== undefined;
  }

  async function recheck(): Promise<void> {
    const checked = [...watched];
    const valid = await validHashes(db, [...new Set(checked.flatMap(([, { hash }]) => hash ?? []))]);
    const needsKey = !(await isOpen());
    for (const [end, { hash, keyless }] of checked) {
      const revoked = (hash !== undefined && !valid.has(hash)) || (keyless && needsKey);
      if (revoked && watched.delete(end)) end();
    }
  }

  return {
    isOpen,

    async firstKey() {
      if (open || configured || (await hasKeys(db))) return undefined;
      return createKey(db, DEFAULT_WORKSPACE, 'made at first start', FIRST_KEY);
    },

    async grantOf(secret) {
      const hash = hashOf(secret);
      if (configured && timingSafeEqual(configured, Buffer.from(hash))) return { workspace: DEFAULT_WORKSPACE };
      if (!isToken(secret)) return storedKeyGrant(hash);
      const found = await findToken(db, hash);
      if (!found || !(await admitsMaker(secret, found.keyHash))) return undefined;
      const { ref, token, keyHash } = found;
      return { workspace: ref.workspace, hash, token: { ...token, sessionId: ref.id }, keyless: keyHash === null };
    },

    async createToken(caller, sessionId, { author: given, expires_in, can }, { grant, salt }) {
      const ref = { workspace: caller.workspace, id: sessionId };
      // A repeat must give the same token, though no token is stored. So it is derived from a stored seed and the salt.
      const secretOf = (seed: string): string => TOKEN_PREFIX + hashOf(seed + salt).slice(0, 48);
      const { token, seed } = await once<{ token: Token; seed: string }>(caller, async (remember) => {
        const { team } = await getSession(db, ref);
        const author = given !== undefined || can.includes('post') ? authorOf(team as Team, given) : null;
        const expires_at = new Date(Date.now() + expires_in * 1000).toISOString();
        const made = {
          token: { id: `tok_${randomText(12)}`, author, can: [...new Set(can)], expires_at },
          seed: randomText(40),
        };
        const secret = secretOf(made.seed);
        const hashes = { hash: hashOf(secret), key_hash: grant.hash ?? (await sealOf?.(secret)) ?? null };
        await addToken(db, ref, hashes, made.token, remember(made, sessionId));
        return made;
      });
      return { ...token, token: secretOf(seed) };
    },

    async revokeToken(ref, id) {
      if (!(await deleteToken(db, ref, id))) throw notFound('token', id);
      await recheck();
    },

    watch({ hash, keyless }, end) {
      if (hash === undefined && !keyless) return () => {};
      watched.set(end, { hash, keyless });
      // If the store cannot be read, neither can any event.
      timer ??= setInterval(() => recheck().catch(() => {}), RECHECK_MS).unref();
      return () => {
        watched.delete(end);
        if (watched.size) return;
        clearInterval(timer);
        timer = undefined;
      };
    },
  };
}
