import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { finish } from '../models/harness.ts';
import { chunk } from '../support/endpoint.ts';
import { agent, scratchFolder, spawnPlenum } from '../support/plenum.ts';

test('a provider is reached over TLS, and only if its certificate is trusted', async () => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => path.join(scratchFolder(), name));
  const subject = '-subj /CN=provider -addext subjectAltName=IP:127.0.0.1';
  const making = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject}`.split(' ');
  execFileSync('openssl', [...making, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const words = Array.from({ length: 3000 }, (_, at) => `é${at} `);
  const provider = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (_, response) => {
    for (const content of words) await new Promise((resolve) => response.write(chunk({ content }), resolve));
    response.end(finish());
  });
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void provider.close().closeAllConnections());

  async function runWith(env) {
    const plenum = await spawnPlenum({
      env: { OPENAI_BASE_URL: `https://127.0.0.1:${provider.address().port}/v1`, ...env },
    });
    return (await plenum.session({ participants: [agent('A'), agent('B')] })).say('Hello');
  }
  const [trusting, wary] = await Promise.all([runWith({ NODE_EXTRA_CA_CERTS: cert }), runWith({})]);
  const text = words.join('').trim();
  expect(trusting.messages.map(({ content }) => content.trim())).toEqual(['Hello', text, text]);
  expect(wary.error.message).toContain('self-signed certificate');
});
