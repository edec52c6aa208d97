// A session token works only while the server would let in whoever made it.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { createKey } from '../../src/host/access.ts';
import { revokeKey } from '../../src/store/credentials.ts';
import { clientOf, startPlenum } from '../support/plenum.ts';
import { SOLO } from './support.ts';

const [OLD, NEW] = ['the-key-that-leaked', 'the-key-that-replaced-it'];

async function guestOf(plenum, key) {
  const chat = await clientOf(() => plenum.url, key).session(SOLO);
  const { token } = await chat.post('/tokens');
  const guest = clientOf(() => plenum.url, token);
  return {
    follow: guest.sessionAt(chat.id).follow,
    status: async () => (await guest.request('GET', chat.route)).status,
  };
}

async function restartWith(plenum, key) {
  await plenum.stop();
  // On another port, so that no connection to the stopped server is used again.
  Object.assign(plenum.env, { PLENUM_API_KEY: key, PORT: '0' });
  await plenum.start();
}

test.each([
  ['another key', NEW],
  ['none', ''],
])("PLENUM_API_KEY's tokens outlast a restart, but not one with %s", async (_, next) => {
  const plenum = await startPlenum({ env: { PLENUM_API_KEY: OLD } });
  const guest = await guestOf(plenum, OLD);
  await restartWith(plenum, OLD);
  expect(await guest.status()).toBe(200);
  const stream = await guest.follow();

  await restartWith(plenum, next);

  await stream.ended;
  await expect(guest.follow()).rejects.toThrow('401');
  expect([await guest.status(), await (await guestOf(plenum, next)).status()]).toEqual([401, 200]);
});

test("setting PLENUM_API_KEY ends the tokens made with no key or the first start's, and no others", async () => {
  const plenum = await startPlenum();
  const keyless = await guestOf(plenum);
  await restartWith(plenum, '');
  expect(await keyless.status()).toBe(200);
  await restartWith(plenum, NEW);
  expect(await keyless.status()).toBe(401);

  await restartWith(plenum, '');
  const keys = [
    await createKey(plenum.host.db, 'default', '', 'key_first'),
    await createKey(plenum.host.db, 'default', ''),
  ];
  const guests = await Promise.all(keys.map((key) => guestOf(plenum, key)));
  const statuses = () => Promise.all(guests.map(({ status }) => status()));
  expect(await statuses()).toEqual([200, 200]);
  await restartWith(plenum, NEW);
  expect(await statuses()).toEqual([401, 200]);
});

test('a token made with no key ends, with its stream, when a key is made beside the running server', async () => {
  const plenum = await startPlenum();
  const guest = await guestOf(plenum);
  const stream = await guest.follow();

  await createKey(plenum.host.db, 'acme', '');

  expect([await stream.ended, await guest.status()]).toEqual(['ended', 401]);
});

test('a token that is stored just after its key was revoked is refused', async () => {
  const plenum = await startPlenum();
  const { db, access } = plenum.host;
  const chat = await plenum.session(SOLO);
  const grant = await access.grantOf(await createKey(db, 'default', '', 'key_late'));
  const make = () =>
    access.createToken({ workspace: 'default' }, chat.id, { can: ['read'], expires_in: 600 }, { grant, salt: '' });
  expect(await access.grantOf((await make()).token)).toBeDefined();

  await revokeKey(db, 'key_late');

  expect(await access.grantOf((await make()).token)).toBeUndefined();
});

test('nothing that is stored stands for PLENUM_API_KEY alone', async () => {
  const plenum = await startPlenum({ env: { PLENUM_API_KEY: OLD } });
  await Promise.all([guestOf(plenum, OLD), guestOf(plenum, OLD)]);

  const rows = await plenum.host.db.selectFrom('tokens').selectAll().execute();

  expect(new Set(rows.map(({ key_hash }) => key_hash)).size).toBe(2);
  for (const trace of [OLD, createHash('sha256').update(OLD).digest('hex')])
    expect(JSON.stringify(rows)).not.toContain(trace);
});

test('a stream that was opened with no key ends when a key is made beside the running server', async () => {
  const plenum = await startPlenum();
  const stream = await (await plenum.session(SOLO)).follow();
  await createKey(plenum.host.db, 'default', '');
  expect(await stream.ended).toBe('ended');
});
