import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { HELLO, modelPlaying, recorder } from './harness.ts';

const files = new Map([0, 1, 2, 2_000_000].map((size) => [`file_${size}`, randomBytes(size)]));
const images = [...files].map(([id, { length }]) => ({ id, name: id, media_type: 'image/png', size: length }));

function showing(model, ...messages) {
  const watcher = recorder();
  watcher.io.readFile = async (id) => files.get(id);
  return model.call({ watcher, messages: [HELLO[0], ...messages] });
}

test('images of any size arrive whole and in their places, even one that is shown twice', async () => {
  const model = await modelPlaying(['Seen']);
  const again = { role: 'user', content: 'file_1', images: images.slice(-1) };
  await showing(model, { role: 'user', content: 'Voilà 🐈', images }, { role: 'assistant', content: 'Yes' }, again);

  const urls = [...files.values()].map((bytes) => `data:image/png;base64,${bytes.toString('base64')}`);
  const parts = model.bodies()[0].messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  expect(parts.map(({ text, image_url }) => text ?? image_url.url)).toEqual([
    'Voilà 🐈',
    ...urls,
    'file_1',
    urls.at(-1),
  ]);
});

test.each(['keep-alive', 'close'])(
  'a refusal before the images have been sent is reported (%s)',
  async (connection) => {
    const gateway = createServer((_, response) =>
      response.writeHead(403, { connection }).end('{"error":{"message":"No entry"}}'),
    );
    await once(gateway.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void gateway.close().closeAllConnections());
    const model = await modelPlaying([], { provider: { base_url: `http://127.0.0.1:${gateway.address().port}/v1` } });

    const { error } = await showing(model, { role: 'user', content: 'Look', images });
    expect(error.message).toContain('No entry');
  },
);
