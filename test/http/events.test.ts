import { once } from 'node:events';
import { connect } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { createParser } from 'eventsource-parser';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Event } from '../../src/schema/events.ts';
import { chunk, forever } from '../support/endpoint.ts';
import { agent, until } from '../support/plenum.ts';
import { chatWith, contents, expectProblem, expectToFit, heldAndSaid, rawGet, SOLO, stored } from './support.ts';

/** A reply that the test writes as it goes. */
function byHand() {
  let response = null;
  return {
    raw(given) {
      response = given.writeHead(200, { 'content-type': 'text/event-stream' });
    },
    say: async (content) => (await until(() => response)).write(chunk({ content })),
    end: () => response.end(chunk({}, 'stop')),
    cut: () => response.end(),
  };
}

test('a streamed POST sends the events of its own run, in order, and ends', async () => {
  const { plenum, chat } = await chatWith(['Before', '<think>hm</think> A: One two three']);
  await chat.say('First');

  const stream = await plenum.listen(`${chat.route}/messages`, { content: 'Second' }, { accept: 'text/event-stream' });

  expect(await stream.ended).toBe('ended');
  expect(Object.fromEntries(stream.headers)).toMatchObject({
    'cache-control': 'no-cache, no-transform',
    'x-accel-buffering': 'no',
  });
  expect(stored(stream).map(({ type }) => type)).toEqual([
    'message.created',
    'run.started',
    'turn.started',
    'message.created',
    'run.finished',
  ]);
  expect(heldAndSaid(stream.events)).toEqual([['One two three', 'One two three']]);
  for (const { id, ...event } of stream.events) expectToFit(Event, event);
});

/** All that the server sends on one connection, until it closes. */
function exchange(plenum, requests) {
  const socket = connect(new URL(plenum.url).port, '127.0.0.1');
  socket.write(requests.join(''));
  return readAll(socket);
}

function rawPost({ route }, version, connection) {
  const body = JSON.stringify({ content: 'Hello', stream: true });
  const headers = `host: localhost\r\nconnection: ${connection}\r\ncontent-type: application/json`;
  return `POST ${route}/messages HTTP/${version}\r\n${headers}\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
}

test('an HTTP/1.0 client gets its events with no chunks around them', async () => {
  const { plenum, chat } = await chatWith('Héllo');
  const [, body] = (await exchange(plenum, [rawPost(chat, '1.0', 'close')])).split('\r\n\r\n');
  expect(body).toMatch(/^(?:(?:id: \d+\n)?event: \S+\ndata: .+\n\n)+$/);
  expect(body).toContain('event: run.finished');
});

test('pipelined streams come whole, one after the other', async () => {
  const { plenum, chat } = await chatWith('Héllo');
  const other = await plenum.session(SOLO);
  const all = await exchange(plenum, [rawPost(chat, '1.1', 'keep-alive'), rawPost(other, '1.1', 'close')]);
  const responses = all.split(/(?=HTTP\/1.1 200)/);
  expect(responses.map((text) => [...new Set(text.match(/ses_\w+/g))])).toEqual([[chat.id], [other.id]]);
  for (const text of responses) expect(text).toMatch(/event: run.finished\n.+\n\n\r\n0\r\n\r\n$/);
});

test('each of a large audience gets every event and all the text, in order', async () => {
  const { chat } = await chatWith('One two three', { participants: [agent('A')], max_turns: 3 });
  const audience = await Promise.all(Array.from({ length: 50 }, () => chat.follow()));
  await chat.say('Hello');
  await Promise.all(audience.map(({ next }) => next('run.finished')));

  const replay = await chat.follow();
  await replay.next('run.finished');
  for (const listener of audience) {
    expect(stored(listener)).toEqual(stored(replay));
    expect(heldAndSaid(listener.events)).toEqual(Array(3).fill(['One two three', 'One two three']));
  }
});

test('a replay repeats the live events, from any id; the header outranks the query', async () => {
  const { plenum, chat } = await chatWith([{ call: [['calculator', { expression: '6*7' }]] }, 'It is 42'], {
    participants: [agent('A', { tools: ['calculator'] })],
  });
  const live = await chat.follow();
  await chat.say('Go');
  await live.next('run.finished');
  const all = stored(live);

  for (const [index, id] of [0, ...all.slice(0, -1).map((event) => event.id)].entries()) {
    const replay = await plenum.listen(`${chat.route}/events?after=1`, undefined, { 'last-event-id': String(id) });
    await replay.next('run.finished');
    expect(stored(replay)).toEqual(all.slice(index));
  }
  expectProblem(await plenum.request('GET', `${chat.route}/events?after=x`), 400, 'after');
});

test('following on from the message list misses nothing and repeats nothing', async () => {
  const { chat } = await chatWith(['One', 'Two']);
  await chat.say('First');
  const { last_event_id } = await chat.get('/messages');
  await chat.say('Second');

  const stream = await chat.follow(last_event_id);
  await stream.next('run.finished');

  expect(contents(stream.events.flatMap(({ message }) => message ?? []))).toEqual(['Second', 'Two']);
});

test('a client that leaves does not touch the run, and is made whole whenever it comes back', async () => {
  const reply = byHand();
  const { plenum, chat } = await chatWith(reply);
  const first = await plenum.listen(`${chat.route}/messages`, { content: 'Go', stream: true });
  await reply.say('One');
  await first.next('turn.delta');
  first.close();
  const { id } = stored(first).at(-1);

  await reply.say(' two');
  const during = await chat.follow(id);
  await during.next('turn.snapshot');
  await reply.say(' three');
  reply.end();
  await during.next('run.finished');
  const after = await chat.follow(id);
  await after.next('run.finished');

  for (const { events } of [during, after])
    expect(heldAndSaid([...first.events, ...events])).toEqual([['One two three', 'One two three']]);
});

test('a retried call takes its text back', async () => {
  const reply = byHand();
  const { plenum, chat } = await chatWith([reply, 'Right']);
  const stream = await plenum.listen(`${chat.route}/messages`, { content: 'Go', stream: true });
  await reply.say('Wrong');
  await stream.next('turn.delta');
  reply.cut();

  await stream.ended;

  expect(heldAndSaid(stream.events)).toEqual([['Right', 'Right']]);
});

/** A stream that nobody read during a run far longer than any socket's buffers. */
async function stalledThroughARun() {
  const long = (_, turn) => ` ${turn}${'x'.repeat(100_000)}`.repeat(5).trim();
  const { plenum, chat } = await chatWith(long, {
    participants: [agent('A', { context: { last: 1 } })],
    max_turns: 24,
  });
  const stalled = await rawGet(`${plenum.url}${chat.route}/events`);
  await chat.say('Go');
  return stalled;
}

test('a stalled client holds up nobody, misses deltas, and still ends with every text', async () => {
  const stalled = await stalledThroughARun();

  const events = [];
  stalled.setEncoding('utf8').on('data', createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) }).feed);
  await until(() => events.at(-1)?.type === 'run.finished');

  expect(heldAndSaid(events).map(([held, said]) => held === said)).toEqual(Array(24).fill(true));
  expect(events.some(({ type, text }) => type === 'turn.snapshot' && text)).toBe(true);
});

test('a client that stays blocked for a minute is dropped', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const stalled = await stalledThroughARun();

  vi.advanceTimersByTime(60_000);

  await expect(finished(stalled.resume())).rejects.toThrow('aborted');
});

test('a quiet stream gets a comment every 15 seconds', async () => {
  const { plenum, chat } = await chatWith('Hi');
  vi.useFakeTimers({ toFake: ['setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const quiet = await rawGet(`${plenum.url}${chat.route}/events`);

  vi.advanceTimersByTime(15_000);

  expect(String(await once(quiet, 'data'))).toMatch(/^:.*\n\n$/);
});

test('cancel keeps the text so far, drops the model call and ends the stream', async () => {
  const { plenum, chat, requests } = await chatWith({ say: 'Half', hold: forever });
  const stream = await plenum.listen(`${chat.route}/messages`, { content: 'Go', stream: true });
  await stream.next('turn.delta');

  const sessions = await Promise.all([chat.post('/cancel'), chat.post('/cancel')]);

  expect([...sessions, await chat.post('/cancel')].map(({ status }) => status)).toEqual(['idle', 'idle', 'idle']);
  expect(await stream.ended).toBe('ended');
  expect(heldAndSaid(stream.events)).toEqual([['Half', 'Half']]);
  expect(await chat.rested()).toMatchObject({ status: 'cancelled', messages: [{}, { interrupted: true }] });
  await until(() => requests[0].dropped);
});
