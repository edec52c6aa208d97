// The OpenAPI document, made from the routes' zod schemas.

import type { SwaggerOptions } from '@fastify/swagger';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import { ProblemDocument } from '../schema/problem.ts';
import { VERSION } from '../schema/version.ts';
import { REQUEST_ID } from './requests.ts';

const PROBLEM = {
  description: 'A problem, with a stable `code`',
  content: { 'application/problem+json': { schema: ProblemDocument } },
};

interface Operation {
  responses: Record<string, { headers?: object }>;
  requestBody?: { required?: boolean; content: Record<string, { schema: { required?: string[]; $ref?: string } }> };
}

interface Document {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, unknown> };
}

export const FROM_ROUTES: SwaggerOptions = {
  openapi: {
    openapi: '3.1.0',
    info: {
      title: 'Plenum',
      version: VERSION,
      description: 'Group chats between AI agents and people.',
      license: { name: 'MIT', identifier: 'MIT' },
    },
    components: {
      headers: {
        RequestId: {
          description: "Names the request in the server's log. One that was sent is kept",
          required: true,
          schema: { type: 'string' },
        },
      },
      securitySchemes: {
        token: {
          type: 'apiKey',
          in: 'query',
          name: 'token',
          description: 'A session token. It is also accepted as a bearer',
        },
        key: { type: 'http', scheme: 'bearer', description: 'Not needed on loopback while no key is set' },
      },
    },
    security: [{ key: [] }, {}],
  },
  transform({ schema, ...rest }) {
    const response = { default: PROBLEM, ...(schema?.response as object) };
    const ability = rest.route.config?.token;
    const ways: Record<string, string[]>[] = [
      { key: [] },
      { token: ability && ability !== 'any' ? [ability] : [] },
      {},
    ];
    const security = ability && { security: ways };
    return jsonSchemaTransform({ ...rest, schema: { ...schema, ...security, response } });
  },
  transformObject: (document) => tidied(jsonSchemaTransformObject(document) as Document) as never,
};

/** Adds the header of every answer, marks bodies that may be left out, and drops schemas that nothing uses. */
function tidied(document: Document): Document {
  for (const { requestBody, responses } of Object.values(document.paths).flatMap(Object.values<Operation>)) {
    for (const response of Object.values(responses))
      response.headers = { ...response.headers, [REQUEST_ID]: { $ref: '#/components/headers/RequestId' } };
    const schema = requestBody?.content['application/json']?.schema;
    if (requestBody && schema) requestBody.required = Boolean(schema.required?.length || schema.$ref);
  }
  const refsIn = (value: unknown): string[] => JSON.stringify(value).match(/(?<="#\/components\/schemas\/)\w+/g) ?? [];
  const { schemas } = document.components;
  const used = new Set(refsIn(document.paths));
  for (const name of used) for (const other of refsIn(schemas[name])) used.add(other);
  document.components.schemas = Object.fromEntries([...used].sort().map((name) => [name, schemas[name]]));
  return document;
}
