// Starts and stops the whole service.
import type { AddressInfo, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SwaggerOptions } from '@fastify/swagger';
import type { Logger } from 'pino';
import { createHost, type Host } from '../host/host.ts';
import { createApp } from '../http/app.ts';
import { Problem } from '../schema/problem.ts';
import type { Settings } from '../schema/settings/config.ts';
import { openDatabase } from '../store/database.ts';
import { loadTeamFiles } from './team-files.ts';

/** How long answers that are on their way get, once the runs have halted. */
const GRACE_MS = 2000;

export interface Server {
  url: string;
  host: Host;
  close(): Promise<void>;
}

/** `reference` says where the OpenAPI document comes from, if not from its file. */
export async function startServer(settings: Settings, log: Logger, reference?: SwaggerOptions): Promise<Server> {
  const teamFiles = await loadTeamFiles(settings.teamsDir);
  const database = await openDatabase(settings);
  const host = await createHost(settings, database, teamFiles, log);
  const app = await createApp(settings, host, log, reference);

  // Browsers and `fetch` open connections ahead of need, and Node does not count those as idle.
  const unused = new Set<Socket>();
  app.server
    .on('connection', (socket: Socket) => unused.add(socket.once('close', () => unused.delete(socket))))
    .on('request', ({ socket }) => unused.delete(socket));

  async function close(): Promise<void> {
    const closed = app.close();
    await host.stop();
    for (const socket of unused) socket.destroy();
    const reaper = setInterval(() => app.server.closeIdleConnections(), 20);
    await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
    clearInterval(reaper);
    app.server.closeAllConnections();
    await database.close();
  }

  try {
    await app.listen({
      port: settings.port,
      host: settings.host,
      listenTextResolver: (address) => `Plenum is listening on ${address}`,
    });
  } catch (error) {
    await close();
    const { code, message } = error as NodeJS.ErrnoException;
    throw code ? new Problem(500, 'cannot_listen', `${message}. Set PORT or PLENUM_HOST to something else.`) : error;
  }
  await host.start();
  const { address, family, port } = app.server.address() as AddressInfo;
  return { url: `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`, host, close };
}
