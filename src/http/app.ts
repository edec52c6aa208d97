import cors from '@fastify/cors';
import rateLimit from '@fastify/rate-limit';
import type { SwaggerOptions } from '@fastify/swagger';
import Fastify, { type FastifyBaseLogger, LogController } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { Host } from '../host/host.ts';
import { LIMITS } from '../schema/limits.ts';
import { Problem, quote } from '../schema/problem.ts';
import type { Settings } from '../schema/settings/config.ts';
import { adapterRoutes } from './adapters/index.ts';
import type { Api } from './api.ts';
import { authorize, forbidden, signOfOtherSite } from './auth.ts';
import { readBodies } from './bodies.ts';
import { serveConsole } from './console.ts';
import { metricsRoute, probes } from './probes.ts';
import { sendProblem } from './problems.ts';
import { serveReference } from './reference.ts';
import { createTracker, REQUEST_ID, requestIdOf } from './requests.ts';
import { ROUTES } from './routes/index.ts';
import { refuseUnreadable } from './unreadable.ts';

/** How long a client may take to send its request. */
const REQUEST_MS = 300_000;

export async function createApp(
  settings: Settings,
  host: Host,
  log: FastifyBaseLogger,
  reference?: SwaggerOptions,
): Promise<Api> {
  const track = createTracker(host.metrics.registry);
  const app: Api = Fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true, requestIdLogLabel: 'request_id' }),
    genReqId: requestIdOf,
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: REQUEST_MS,
    exposeHeadRoutes: false,
    return503OnClosing: false,
    clientErrorHandler: refuseUnreadable,
    routerOptions: { maxParamLength: 1000, ignoreTrailingSlash: true },
    frameworkErrors(error, request, reply) {
      track(request, reply);
      sendProblem(error, request, reply);
    },
  }).withTypeProvider<ZodTypeProvider>();

  readBodies(app);
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler(({ method, url }) => {
    throw new Problem(
      404,
      'route_not_found',
      `There is no ${method} ${quote(url.split('?')[0] ?? '')}. /docs lists the routes.`,
    );
  });
  app.addHook('onRequest', async (request, reply) => {
    track(request, reply);
    // The database is asked last, so that a local probe never waits for it.
    const sign = signOfOtherSite(request, settings);
    if (sign && (await host.access.isOpen()))
      throw forbidden(`With no key set, only this machine is served, and ${sign}`);
  });
  if (settings.corsOrigins.length) {
    const origin = settings.corsOrigins.includes('*') ? '*' : settings.corsOrigins;
    await app.register(cors, {
      origin,
      methods: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'],
      exposedHeaders: ['retry-after', 'content-disposition', REQUEST_ID, 'x-should-retry', 'mcp-session-id'],
      maxAge: 600,
    });
  }
  await serveReference(app, reference);
  await serveConsole(app);

  probes(app, host);
  metricsRoute(app, host);
  await app.register((api: Api) => version1(api, settings, host), { prefix: '/v1' });
  return app;
}

/** Every route that is registered here needs a key. */
async function version1(api: Api, settings: Settings, host: Host): Promise<void> {
  api.decorateRequest('grant');
  api.decorateRequest('workspace', '');
  api.addHook('onRequest', async (request) => {
    request.grant = await authorize(request, host.access);
    request.workspace = request.grant.workspace;
  });
  const rateOf = (workspace: string): number | undefined => host.workspace(workspace).limits.requests_per_minute;
  if ([settings, ...Object.values(settings.workspaces)].some(({ limits }) => limits?.requests_per_minute)) {
    await api.register(rateLimit, {
      keyGenerator: ({ workspace }) => workspace,
      allowList: (_, workspace) => rateOf(workspace) === undefined,
      max: (_, workspace) => rateOf(workspace) ?? 0,
      errorResponseBuilder: (_, { max, after }) =>
        new Problem(429, 'rate_limited', `The limit is ${max} requests a minute. Try again in ${after}.`),
    });
  }
  for (const routes of ROUTES) await api.register(async (scope: Api) => routes(scope, host));
  adapterRoutes(api, host, settings);
}
