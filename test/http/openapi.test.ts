// Answers are checked against the document that is served, by a validator that knows nothing of zod.
import { execFile } from 'node:child_process';
import { connect } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { createParser } from 'eventsource-parser';
import { expect, test } from 'vitest';
import { agent, BIN, startPlenum } from '../support/plenum.ts';
import { chatWith, expectProblem } from './support.ts';

async function documentOf(plenum) {
  const { paths, components } = await plenum.get('/openapi.json');
  const ajv = addFormats(new Ajv2020({ strict: false, logger: false }), ['uri', 'email', 'date-time']);
  function faultsOf(schema, value) {
    ajv.validate({ ...schema, components }, value);
    return ajv.errors;
  }
  return { paths, components, faultsOf };
}

test('the document that is served is the one that the routes give; if not, run `npm run openapi`', async () => {
  const plenum = await startPlenum();
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, 'openapi']);
  expect(await plenum.get('/openapi.json')).toEqual(JSON.parse(stdout));
});

test('an address that is accepted is within the schema when it is shown again', async () => {
  const plenum = await startPlenum();
  const { paths, faultsOf } = await documentOf(plenum);
  const url = 'HTTPS://Bücher.example/straße?q=a|b';
  const team = {
    participants: [agent('A', { tools: [{ type: 'http', name: 'shop', url }] })],
    selection: { type: 'webhook', url },
  };
  const { schema } = paths['/v1/team-checks'].post.responses[200].content['application/json'];
  expect(faultsOf(schema, await plenum.post('/v1/team-checks', team))).toBeNull();
});

test('a stream is described frame by frame, with the JSON in its data', async () => {
  const { plenum, chat } = await chatWith('Hi there');
  const { paths, components, faultsOf } = await documentOf(plenum);
  const { content, headers } = paths['/v1/sessions/{id}/messages'].post.responses[200];
  const answer = await plenum.request('POST', `${chat.route}/messages`, { content: 'Go', stream: true });
  const frames = [];
  createParser({ onEvent: (frame) => frames.push(frame) }).feed(answer.text);

  expect(frames.at(-1).event).toBe('run.finished');
  expect(faultsOf({ items: content['text/event-stream'].schema }, frames)).toBeNull();
  const events = frames.map(({ data }) => JSON.parse(data));
  expect(faultsOf({ items: components.schemas.EventFrame.properties.data.contentSchema }, events)).toBeNull();
  expect(Object.keys(headers).filter((name) => answer.headers.has(name))).toEqual(['x-request-id']);
});

test('a request that reaches no route still gets a problem document', async () => {
  const plenum = await startPlenum();
  expectProblem(await plenum.request('GET', `/v1/sessions?q=${'a'.repeat(17_000)}`), 431, '16 KiB');

  const socket = connect(new URL(plenum.url).port, '127.0.0.1');
  socket.write('GET /health HTTP/1.1\r\nhost: localhost\r\nnote: \0\r\n\r\n');
  const [head, body] = (await readAll(socket)).split('\r\n\r\n');
  expect(head).toMatch(/^HTTP\/1.1 400 .*application\/problem\+json.*x-request-id/s);
  expect(JSON.parse(body)).toMatchObject({ status: 400, detail: expect.stringContaining('header') });
});
