// Reads JSON and YAML bodies, and checks each part of a request against its schema.
import { setImmediate as breathe } from 'node:timers/promises';
import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { parse } from '../schema/parse.ts';
import { invalid, messageOf } from '../schema/problem.ts';
import { readText } from '../schema/text.ts';
import { readYaml, refuseIntricateYaml } from '../schema/yaml.ts';
import type { Api } from './api.ts';

/** Other chats get a turn between the parsing of such a body and its checking. */
const LARGE_BYTES = 2 ** 20;

export function readBodies(app: Api): void {
  app.decorateRequest('lineOf');
  app.removeAllContentTypeParsers();

  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_: FastifyRequest, body: Buffer) => {
    const value = readJson(readText(body));
    if (body.length > LARGE_BYTES) await breathe();
    return value;
  });

  app.addContentTypeParser(
    ['application/yaml', 'application/x-yaml', 'text/yaml'],
    { parseAs: 'buffer' },
    async (request: FastifyRequest, body: Buffer) => {
      const text = readText(body);
      refuseIntricateYaml(text);
      const { value, lineOf } = readYaml(text);
      request.lineOf = lineOf;
      return value;
    },
  );

  app.setValidatorCompiler<z.ZodType>(({ schema }) => (data) => {
    try {
      return { value: parse(schema, data ?? {}) };
    } catch (error) {
      return { error: error as Error };
    }
  });
  // Answers are made from typed data. Checking them again would cost more than making them.
  app.setSerializerCompiler(() => JSON.stringify);
}

function readJson(text: string): unknown {
  try {
    return text.trim() ? JSON.parse(text) : undefined;
  } catch (error) {
    throw invalid([{ path: [], message: `the body is not JSON: ${messageOf(error)}` }], 'invalid_json');
  }
}
