import { describe, expect, test } from 'vitest';
import { chunk, sse } from '../support/endpoint.ts';
import { calls, DONE, finish, frames, modelPlaying, opening } from './harness.ts';

const replyTo = async (...parts) => (await modelPlaying([frames(...parts)])).call();
const piece = (index, id, name, input) => ({ index, id, function: { name, arguments: input } });
const hi = chunk({ content: 'Hi' });

describe('tool calls are put together', () => {
  test.each([
    [
      'from interleaved fragments',
      [piece(0, 'a', 'f', '{"q"'), piece(1, 'b', 'g', '{"r"'), piece(0, null, null, ':1}'), piece(1, '', '', ':2}')],
      ['f {"q":1}', 'g {"r":2}'],
    ],
    [
      'with no index and no id',
      [piece(undefined, '', 'f', '{}'), piece(undefined, '', 'f', '{"q":'), piece(undefined, '', null, '1}')],
      ['f {}', 'f {"q":1}'],
    ],
    ['when all have index 0', [piece(0, 'call_a', 'f', '{}'), piece(0, 'call_b', 'f', '{}')], ['f {}', 'f {}']],
    ['when all have the id "null"', [piece(0, 'null', 'f', '{}'), piece(0, 'null', 'g', '{}')], ['f {}', 'g {}']],
    ['past a blank continuation', [piece(0, 'a', 'f', '{}'), piece(0, '', null, null)], ['f {}']],
    ['from index 1, with no arguments', [piece(1, 'a', 'now', '')], ['now ']],
    ['from arguments sent as an object', [piece(0, 'a', 'f', { q: 1 })], ['f {"q":1}']],
  ])('%s, even if the reply ends with "stop"', async (_, pieces, expected) => {
    const reply = await replyTo(...pieces.map((each) => calls(each)), finish('stop'), DONE);
    expect(reply.calls.map((call) => `${call.name} ${call.arguments}`)).toEqual(expected);
  });

  test('as far as they got when the cap cut them', async () => {
    const reply = await replyTo(calls(piece(0, 'a', 'f', '{"q":"ab')), finish('length'));
    expect(reply).toMatchObject({ finishReason: 'length', calls: [{ arguments: '{"q":"ab' }] });
  });
});

test.each([
  ['reasoning_content', [{ content: null, reasoning_content: 'hm' }, { content: 'Hi' }]],
  ['reasoning', [{ reasoning: 'hm' }, { content: 'Hi' }]],
  ['both fields at once', [{ reasoning: 'hm', reasoning_content: 'hm' }, { content: 'Hi' }]],
  ['split tags', [{ content: '<thi' }, { content: 'nk>hm</think>\n\nHi' }]],
  ['a closing tag alone', [{ content: 'hm' }, { content: '</think> Hi' }]],
  ['content parts', [{ content: [{ type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] }] }, { content: 'Hi' }]],
])('reasoning sent as %s is kept out of the text', async (_, deltas) => {
  const reply = await replyTo(...deltas.map((delta) => chunk(delta)), finish(), DONE);
  expect(reply).toMatchObject({ text: 'Hi', shown: 'Hi', reasoning: 'hm' });
});

test('reasoning that uses the whole cap gives an empty reply, and no retry', async () => {
  const reply = await replyTo(chunk({ reasoning: 'hm' }), finish('length'), DONE);
  expect(reply).toMatchObject({ text: '', finishReason: 'length', attempts: [{}] });
});

test("Azure's filter frames are read, also after the reply has stopped", async () => {
  const filtered = sse({ choices: [{ index: 0, finish_reason: 'content_filter', content_filter_results: {} }] });
  const reply = await replyTo(sse({ id: '', choices: [], prompt_filter_results: [] }), hi, finish(), filtered, DONE);
  expect(reply).toMatchObject({ text: 'Hi', finishReason: 'content_filter' });
});

test('comments, pings, empty data and a last frame with no blank line do no harm', async () => {
  const noise = [': keep-alive\n\n', 'event: ping\n\n', 'data:\n\n', sse({ type: 'ping' }), 'data: null\n\n'];
  expect(await replyTo(...noise, hi, finish().trimEnd())).toMatchObject({ text: 'Hi', attempts: [{}] });
});

test('a character whose bytes come apart is whole again', async () => {
  const bytes = Buffer.from(chunk({ content: '甄嬛😀' }) + finish());
  const drip = async (response) => {
    for (const byte of bytes) await new Promise((written) => response.write(Buffer.of(byte), written));
    response.end();
  };
  expect((await (await modelPlaying([opening([], drip)])).call()).text).toBe('甄嬛😀');
});

test('a provider that ignores `stream` is understood', async () => {
  const message = { content: 'Hi', tool_calls: [piece(undefined, 'a', 'f', '{}'), piece(undefined, 'b', 'f', '{}')] };
  const reply = await replyTo('\n\n', JSON.stringify({ choices: [{ message, finish_reason: 'tool_calls' }] }));
  expect(reply).toMatchObject({ text: 'Hi', shown: 'Hi', calls: [{ name: 'f' }, { name: 'f' }] });
});

test.each([
  ['after [DONE]', [hi, finish(), DONE]],
  ['with no [DONE]', [hi, finish()]],
])('a finished reply stands though the socket stays open %s', async (_, parts) => {
  expect(await (await modelPlaying([opening(parts)])).call()).toMatchObject({ text: 'Hi', attempts: [{}] });
});

describe('usage', () => {
  const usage = { prompt_tokens: 9, completion_tokens: 2, prompt_tokens_details: { cached_tokens: 4 } };
  const last = sse({ choices: [], usage });

  test.each([
    ['last', [hi, finish(), last]],
    ['repeated', [sse({ choices: [], usage: { prompt_tokens: 9, completion_tokens: 1 } }), hi, last, finish(), last]],
    ['under a vendor key', [hi, sse({ choices: [{ delta: {}, finish_reason: 'stop' }], x_groq: { usage } })]],
  ])('sent %s is taken once', async (_, parts) => {
    expect((await replyTo(...parts, DONE)).attempts.map((attempt) => attempt.usage)).toEqual([
      { input_tokens: 9, output_tokens: 2, cached_tokens: 4, model_calls: 1, cost: null, estimated: false },
    ]);
  });

  test('is estimated when absent', async () => {
    const [{ usage: guess }] = (await replyTo(hi, finish(), DONE)).attempts;
    expect(guess).toMatchObject({ estimated: true, output_tokens: 1 });
    expect(guess.input_tokens).toBeGreaterThan(0);
  });

  test("is priced for each million tokens, by the provider's own price first", async () => {
    const prices = { m: { input: 1, output: 1 }, 'test/m': { input: 2e6, cached_input: 1e6, output: 10e6 } };
    const { attempts } = await (await modelPlaying([frames(hi, finish(), last)], { prices })).call();
    expect(attempts[0].usage.cost).toBe(5 * 2 + 4 * 1 + 2 * 10);
  });

  test('never costs less than nothing, when a provider counts cached tokens apart', async () => {
    const apart = sse({ choices: [], usage: { ...usage, prompt_tokens_details: { cached_tokens: 100 } } });
    const prices = { m: { input: 2e6, cached_input: 1e6, output: 0 } };
    const { attempts } = await (await modelPlaying([frames(hi, finish(), apart)], { prices })).call();
    expect(attempts[0].usage).toMatchObject({ input_tokens: 109, cached_tokens: 100, cost: 9 * 2 + 100 });
  });
});
