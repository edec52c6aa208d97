// `plenum openapi`: prints the OpenAPI document.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pino } from 'pino';
import { FROM_ROUTES } from '../http/openapi.ts';
import { startServer } from './server.ts';
import { loadSettings } from './settings.ts';

export async function printOpenApi(): Promise<void> {
  // An empty folder and environment, so that the document does not depend on this machine's settings.
  const folder = await mkdtemp(path.join(tmpdir(), 'plenum-'));
  const server = await startServer(await loadSettings({ PORT: '0' }, folder), pino({ level: 'silent' }), FROM_ROUTES);
  try {
    const document = await (await fetch(`${server.url}/openapi.json`)).json();
    process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
  } finally {
    await server.close();
    await rm(folder, { recursive: true });
  }
}
