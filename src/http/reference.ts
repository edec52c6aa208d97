// Serves the OpenAPI document, and the page that shows it.
import { readFileSync } from 'node:fs';
import swagger, { type SwaggerOptions } from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { Api } from './api.ts';

/** As `npm run openapi` wrote it. Making it anew would hold up every chat for a tenth of a second. */
function shippedDocument(): SwaggerOptions {
  const document = JSON.parse(readFileSync(new URL('../../openapi/openapi.json', import.meta.url), 'utf8'));
  return { mode: 'static', specification: { document } };
}

export async function serveReference(app: Api, source: SwaggerOptions = shippedDocument()): Promise<void> {
  await app.register(swagger, source);
  await app.register(swaggerUi, { routePrefix: '/docs', staticCSP: false, validatorUrl: false });
  app.get('/openapi.json', { schema: { hide: true } }, async () => app.swagger());
}
