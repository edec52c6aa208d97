import { once } from 'node:events';
import { createServer } from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readCases } from '../../src/cli/eval/cases.ts';
import { patientFetch, waitOutRateLimits } from '../../src/cli/eval/rate-limits.ts';
import { isApproved, reviewOf } from '../../src/cli/eval/review.ts';
import { tally } from '../../src/cli/eval/tally.ts';
import { containsWords } from '../../src/cli/eval/words.ts';
import { createClient, follow, unwrap } from '../../src/client/index.ts';
import { folderWith } from './command.ts';

const read = (name, content) => readCases(path.join(folderWith({ [name]: content }), name));

test.each([
  ['cases.txt', '\uFEFF#1: tea\r\n \r\n  Café \r\n', [1, 3]],
  ['cases', '#1: tea\rCafé', [1, 2]],
  ['cases.YML', '# Drinks\n- "#1: tea"\n-\n- task: Café\n  rubric:\n', [2, 4]],
  ['cases.yaml', '- "#1: tea" #hot\n-\n  #cold\n- task: Café # iced\n  rubric:\n  #expect: x', [1, 4]],
  ['cases.json', '[\n\t"#1: tea",\n\t{"task": "Café"}\n]', [2, 3]],
  ['cases.jsonl', '["#1: tea", "Café"]', [1, 1]],
  ['cases.jsonl', '\uFEFF"#1: tea"\r\n\r\n{"task": "Café", "expect": null}', [1, 3]],
])('%s is read, with its lines', async (name, content, lines) => {
  expect(await read(name, content)).toEqual([
    { task: '#1: tea', expect: [], line: lines[0] },
    { task: 'Café', expect: [], line: lines[1] },
  ]);
});

test.each([
  ['cases.yaml', '- Go\n- task: Go\n  expect: 42', /line 3, expect: .*put it in quotes/],
  ['cases.yaml', '- task: Go\n  expect: [" "]', /line 2, expect\[0\]: must not be blank/],
  ['cases.yaml', '- task: Go\n\texpect: x', /line \d: .*tabs/i],
  ['cases.yaml', '- Go\r\n- Post under #news today', /line 2: from # on.*in quotes/],
  ['cases.yaml', '- task: Name a colour\n  expect: #fff\n- Go', /line 2: from # on/],
  ['cases.yaml', '- Go\n- #1 in sales\n- Go', /line 2: from # on/],
  ['cases.yaml', '- Translate this: hello', /line 1: a task with ": " in it must be put in quotes/],
  ['cases.json', '[{"task": "Go", "name": "a\\u0000"}]', /name: must be one line/],
  ['cases.json', '// Mine\n["Go"]', /line 1: a comment begins with #/],
  ['cases.json', '[\n  "Go", // easy\n  "On"\n]', /line 2: a comment begins with #/],
  ['cases.yaml', 'participants: []', /must be a list/],
  ['cases.jsonl', '{"task": "Go"\n\n{"name": "x"}', /line 1: each line must be.*\n.*line 3, task: is required/],
  ['cases.json', '{"task": "Go"}\n{"task": "On"}', /must end in \.jsonl/],
  ['cases.txt', '{"task": "Go", "expect": "x"}', /looks like YAML or JSON/],
  ['cases.txt', '# Mine\n- Go\n- task: Go\n  expect: x', /looks like YAML or JSON/],
  ['cases.txt', 'G\0o\0', /Save it as UTF-8/],
  ['cases.csv', 'task,expect\nGo,x', /tables are not read/],
  ['cases.txt', '\n\n', /no cases/],
])('%s with %j is refused', async (name, content, why) => {
  await expect(read(name, content)).rejects.toThrow(why);
});

test.each([
  ['It is **42**.', '42', true],
  ['420, or 42', '42', true],
  ['It is 420', '42', false],
  ['It is 3.42', '42', false],
  ['It is 42,000', '42', false],
  ['It is -42', '42', false],
  ['It is −42', '-42', true],
  ['It is .5', '5', false],
  ['Pages 40-42', '42', true],
  ['- 42', '42', true],
  ['Well...42', '42', true],
  ['It is 4²', '42', false],
  ['H₂O', 'H2O', true],
  ['Ride Spokes™', 'spokes', true],
  ['HAUPTSTRASSE', 'Hauptstraße', true],
  ['Two eyes', 'yes', false],
  ['DON’T\n  stop, cafe\u0301', "don't stop, café", true],
  ['我在北京市', '北京', true],
])('whether %j holds %j is %s', (result, words, holds) => {
  expect(containsWords(result, words)).toBe(holds);
});

test('two judges cannot be told apart, but one keyword from two critics is one verdict', () => {
  const approvalsOf = (...conditions) =>
    reviewOf('t', { participants: [], termination: { type: 'any', conditions } }).approvals;
  expect(approvalsOf({ type: 'judge', prompt: 'Good?' }, { type: 'judge', prompt: 'Hopeless?' })).toEqual([]);
  expect(
    approvalsOf({ type: 'keyword', text: 'OK', from: 'A' }, { type: 'keyword', text: 'OK', from: 'B' }),
  ).toHaveLength(1);
});

const anyOf = (...conditions) => ({ participants: [], termination: { type: 'any', conditions } });
const field = (equals, from) => ({ type: 'field', path: 'ok', equals, from });
const both = (...conditions) => ({ type: 'all', conditions });

test.each([
  [anyOf('YES', { type: 'max_messages', count: 9 }), [], 'keyword', [], true],
  [anyOf('YES', { type: 'judge', prompt: 'Well?', verdict: 'hopeless' }), ['YES'], 'judge', [{ content: 'Hm' }], false],
  [anyOf('NO', 'YES'), ['YES'], 'keyword', [{ content: 'Draft' }, { content: 'YES' }], true],
  [anyOf('NO', 'YES'), ['YES'], 'keyword', [{ content: 'YES\nNO' }], false],
  [anyOf({ type: 'keyword', text: 'NO', from: 'B' }, 'YES'), ['YES'], 'keyword', [{ content: 'NO\nYES' }], true],
  [anyOf(field(true, 'B'), field(true, 'A'), field(false)), ['true'], 'field', [{ data: { ok: true } }], true],
  [anyOf(field(true), field(false)), ['true'], 'field', [{ data: { ok: false } }], false],
  [anyOf(both('X', 'NO'), both('X', 'YES')), ['YES'], 'all', [{ content: 'X' }, { content: 'YES' }], true],
  [anyOf(both('OK', 'LATER'), 'OK'), ['"OK" is said'], 'keyword', [{ content: 'OK' }], true],
])('approval does not rest on the words of a stop reason (%#)', async (team, chosen, type, said, approved) => {
  const run = { status: 'completed', stop_reason: { type, detail: 'Worded by another release.' } };
  const turns = said.map((turn) => ({ role: 'agent', author: 'A', ...turn }));
  expect(await isApproved(reviewOf('t', team, chosen), run, turns)).toBe(approved);
});

test('failures that are as common stay in the order of their lines', () => {
  expect(Object.keys(tally(['line 2', 'line 10', 'line 30', 'line 30']))).toEqual(['line 30', 'line 2', 'line 10']);
});

test('a request that meets a rate limit is sent again, whole, and a stream that does is no outage', async () => {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const limited = bodies.push(await text(request)) % 2;
    const headers = { 'retry-after': '1', 'content-type': 'text/event-stream' };
    response.writeHead(limited ? 429 : 200, headers).end('{"id": "ses_1"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const client = createClient({ baseUrl: `http://127.0.0.1:${server.address().port}` });
  waitOutRateLimits(client, new AbortController().signal);
  expect(await unwrap(client.POST('/v1/sessions', { body: { team: 'demo' } }))).toEqual({ id: 'ses_1' });
  expect(bodies).toEqual(['{"team":"demo"}', '{"team":"demo"}']);

  const done = new AbortController();
  const onConnection = (state) => done.abort(state);
  await follow(client, 'ses_1', { onEvent() {}, onConnection, fetch: patientFetch, signal: done.signal });
  expect(done.signal.reason).toBe('open');
});
