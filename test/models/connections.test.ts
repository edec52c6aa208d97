import { describe, expect, test } from 'vitest';
import { chunk } from '../support/endpoint.ts';
import { until } from '../support/plenum.ts';
import { DONE, finish, frames, modelPlaying, recorder } from './harness.ts';

const HI = chunk({ content: 'Hi' });
const REST = chunk({ content: ' thére' }) + finish();

/** A reply that has shown "Hi", and whose further text is never asked for. */
async function begun(begin = (response) => response.writeHead(200), later = []) {
  const unread = [];
  const sent = {};
  const raw = (response) => begin(Object.assign(sent, { response }).response).write(HI);
  const { call } = await modelPlaying([{ raw }, ...later]);
  const watcher = recorder(undefined, (read) => unread.push(read));
  const reply = call({ watcher });
  await until(() => watcher.seen.shown === 'Hi');
  return { ...sent, reply, unread, seen: watcher.seen, call };
}

const unchunked = (response) => Object.assign(response, { useChunkedEncodingByDefault: false }).writeHead(200);

test('text stays unread until it is wanted, wherever its bytes break', async () => {
  const { response, reply, unread, seen } = await begun();
  const bytes = Buffer.from(chunk({ content: ' thére' }));
  const within = bytes.indexOf('é') + 1;
  for (const piece of [bytes.subarray(0, within), bytes.subarray(within)]) {
    response.write(piece);
    await until(() => unread.length);
    expect(seen.shown).toBe('Hi');
    unread.pop()();
  }
  expect(seen.shown).toBe('Hi thére');
  response.end(finish());
  expect((await reply).text).toBe('Hi thére');
});

describe('unread text is not lost, nor does the reply wait,', () => {
  test.each([
    ['when the response ends', undefined, (response) => response.end(DONE)],
    ['when only the end of the connection ends it', unchunked, (response) => response.end()],
    ['when the connection is closed early', undefined, (response) => response.socket.end()],
    ['when the connection is reset', undefined, (response) => response.socket.resetAndDestroy()],
  ])('%s', async (_, begin, end) => {
    const { response, reply, unread } = await begun(begin);
    response.write(REST);
    await until(() => unread.length);
    end(response);
    expect(await reply).toMatchObject({ text: 'Hi thére', shown: 'Hi thére', attempts: { length: 1 } });
  });

  test('when its length was given', async () => {
    const length = Buffer.byteLength(HI + REST);
    const { response, reply } = await begun((given) => given.writeHead(200, { 'content-length': length }));
    response.end(REST);
    expect((await reply).text).toBe('Hi thére');
  });
});

test('a flood is read whether or not it is wanted', async () => {
  const { response, reply, seen } = await begun();
  response.write(chunk({ content: 'x' }).repeat(1000));
  await until(() => seen.shown.length > 900);
  response.end(finish());
  expect((await reply).text).toHaveLength(1002);
});

test("the next reply has the same connection, and is not held for the last one's sake", async () => {
  const sockets = new Set();
  const noting = (play) => (response) => sockets.add(response.socket) && play(response);
  const again = { raw: noting(frames(HI, finish()).raw) };
  const { response, reply, unread, call } = await begun(
    noting((given) => given.writeHead(200)),
    [again],
  );
  response.end(REST + DONE);
  await reply;
  await new Promise(setImmediate);
  expect([(await call()).text, sockets.size, unread.length]).toEqual(['Hi', 1, 0]);
});
