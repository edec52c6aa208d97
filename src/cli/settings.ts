// Gathers the settings from the environment, .env and plenum.yaml.

import { existsSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import { HttpUrl, isObject } from '../schema/fields.ts';
import { REPLAY } from '../schema/model.ts';
import { parse } from '../schema/parse.ts';
import { invalid, type Path, quote, suggest } from '../schema/problem.ts';
import { Config, isLoopback, type Settings } from '../schema/settings/config.ts';
import { ListedHost } from '../schema/settings/hosts.ts';
import type { ProviderSettings } from '../schema/settings/providers.ts';
import { Credential } from '../schema/settings/secrets.ts';
import { grantFaults } from '../schema/settings/workspaces.ts';
import { withYaml } from '../schema/yaml.ts';
import { withFile } from './read-file.ts';

type Variables = Record<string, string | undefined>;

const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url));
const OPENAI = 'https://api.openai.com/v1';
const KEY_OF_ADDRESS = { OPENAI_BASE_URL: 'OPENAI_API_KEY', AZURE_OPENAI_ENDPOINT: 'AZURE_OPENAI_API_KEY' };
/** OpenTelemetry and the PostgreSQL driver look theirs up in the process's environment. */
const READ_BY_LIBRARIES = /^(?:OTEL_|PG)/;

const listOf = <T extends z.ZodType<string, string>>(item: T): z.ZodType<string[]> =>
  z
    .string()
    .default('')
    .transform((text) => text.split(/[\s,;]+/).filter(Boolean))
    .pipe(z.array(item));

const Origin = z.union(
  [z.literal('*'), HttpUrl.transform((url) => new URL(url).origin)],
  'must be an origin, such as https://app.example.com',
);
const Port = z.string().refine((text) => /^\d+$/.test(text) && Number(text) <= 65_535, 'must be a number up to 65535');

const Environment = z.object({
  PORT: Port.default('8080').transform(Number),
  PLENUM_HOST: z.string().default('127.0.0.1'),
  PLENUM_DATA_DIR: z.string().default('data'),
  PLENUM_TEAMS_DIR: z.string().default(EXAMPLES),
  PLENUM_DATABASE_URL: z
    .string()
    .regex(/^postgres(?:ql)?:\/\//, 'must begin with postgres://')
    .optional(),
  PLENUM_API_KEY: Credential.optional(),
  PLENUM_ALLOW_HOSTS: listOf(ListedHost),
  PLENUM_CORS_ORIGINS: listOf(Origin),
  PLENUM_CONFIG: z.string().optional(),
  OPENAI_API_KEY: Credential.optional(),
  OPENAI_BASE_URL: HttpUrl.optional(),
  OPENAI_MODEL: z.string().optional(),
  AZURE_OPENAI_ENDPOINT: HttpUrl.optional(),
  AZURE_OPENAI_API_KEY: Credential.optional(),
  AZURE_OPENAI_DEPLOYMENT: z.string().optional(),
  AZURE_OPENAI_API_VERSION: z.string().optional(),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .default('info')
    .pipe(z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'])),
});
type Environment = z.infer<typeof Environment>;

/** Also adds to `environment` those variables of .env that libraries read. */
export async function loadSettings(environment: Variables = process.env, folder = process.cwd()): Promise<Settings> {
  const dotEnv = path.join(folder, '.env');
  const variables = merged(setOnly(existsSync(dotEnv) ? await withFile(dotEnv, readDotEnv) : {}), setOnly(environment));
  for (const [name, value] of Object.entries(variables)) if (READ_BY_LIBRARIES.test(name)) environment[name] ||= value;
  const env = parse(Environment, variables);

  const configFile = path.resolve(folder, env.PLENUM_CONFIG ?? 'plenum.yaml');
  const configured = (value: unknown): Config => withProviders(parse(Config, expand(value ?? {}, variables, [])), env);
  const config =
    env.PLENUM_CONFIG || existsSync(configFile)
      ? await withFile(configFile, (text) => withYaml(text, configured))
      : configured({});

  const settings: Settings = {
    ...config,
    port: env.PORT,
    host: env.PLENUM_HOST,
    dataDir: path.resolve(folder, env.PLENUM_DATA_DIR),
    databaseUrl: env.PLENUM_DATABASE_URL,
    teamsDir: path.resolve(folder, env.PLENUM_TEAMS_DIR),
    apiKey: env.PLENUM_API_KEY,
    allowHosts: env.PLENUM_ALLOW_HOSTS,
    corsOrigins: env.PLENUM_CORS_ORIGINS,
    logLevel: env.LOG_LEVEL,
  };
  if (settings.corsOrigins.includes('*') && !settings.apiKey && isLoopback(settings.host)) {
    throw invalid([
      {
        path: ['PLENUM_CORS_ORIGINS'],
        message: '* would let any web page use this server. List the origins, or set PLENUM_API_KEY.',
      },
    ]);
  }
  return settings;
}

/** A line that was meant as a setting must not be passed over: it could be the key that guards the server. */
function readDotEnv(text: string): Variables {
  const lines = text.split(/\r\n|\r|\n/).map((line) => line.trim());
  const variables: Variables = parseEnv(
    lines.map((line) => line.replace(/^(?:export\s+)?(\w+)\s*=\s*/, '$1=')).join('\n'),
  );
  const missed = lines.flatMap((line, index) => {
    if (/^(?:export\s+)?\w+\s*=[^\s"'`]*#/.test(line))
      return [{ path: [], line: index + 1, message: 'put the value in quotes, or its # begins a comment' }];
    const name = /^(?:export\s+|set\s+|\$env:)?(\w+)/i.exec(line)?.[1]?.toUpperCase() ?? '';
    return name in Environment.shape && !(name in variables)
      ? [{ path: [], line: index + 1, message: `write it as ${name}=value` }]
      : [];
  });
  if (missed.length) throw invalid(missed);
  return variables;
}

/** The environment outranks .env, but a shell's key for one vendor must not go to the address that .env has for another. */
function merged(file: Variables, environment: Variables): Variables {
  const variables = { ...file, ...environment };
  for (const [address, key] of Object.entries(KEY_OF_ADDRESS))
    if (file[address] && file[key] && !environment[address]) variables[key] = file[key];
  return variables;
}

function setOnly(variables: Variables): Variables {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}

/** Fills in `${NAME}` after the YAML has been read, so that a value cannot change the file's structure. */
function expand(value: unknown, variables: Variables, at: Path): unknown {
  if (Array.isArray(value)) return value.map((item, index) => expand(item, variables, [...at, index]));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, variables, [...at, key])]));
  if (typeof value !== 'string') return value;
  return value.replace(/\$\{(\w+)\}/g, (_, name: string) => {
    const found = variables[name];
    if (found === undefined) throw invalid([{ path: at, message: `the variable ${name} is not set` }]);
    return found;
  });
}

/** The first provider is the default. Azure leads, since its endpoint is never set by accident, as a stray OpenAI key can be. */
function withProviders(config: Config, env: Environment): Config {
  const fromEnvironment: Record<string, ProviderSettings> = {};
  if (env.AZURE_OPENAI_ENDPOINT) {
    fromEnvironment.azure = {
      type: 'azure',
      base_url: env.AZURE_OPENAI_ENDPOINT,
      api_key: env.AZURE_OPENAI_API_KEY,
      api_version: env.AZURE_OPENAI_API_VERSION,
      model: env.AZURE_OPENAI_DEPLOYMENT,
    };
  }
  if (env.OPENAI_API_KEY || env.OPENAI_BASE_URL) {
    fromEnvironment.openai = {
      base_url: env.OPENAI_BASE_URL ?? OPENAI,
      api_key: env.OPENAI_API_KEY,
      model: env.OPENAI_MODEL,
    };
  }
  // A key alone is often there for other programs, and must not send chats to OpenAI past the file's providers.
  const isChosen = env.AZURE_OPENAI_ENDPOINT || env.OPENAI_BASE_URL || env.OPENAI_MODEL;
  const providers = { ...(isChosen ? {} : config.providers), ...fromEnvironment, ...config.providers };
  const names = Object.keys(providers);
  if (names.includes(REPLAY))
    throw invalid([{ path: ['providers', REPLAY], message: 'is the name of the built-in provider' }]);
  for (const [path, name] of [
    [['default_provider'], config.default_provider],
    [['images', 'provider'], config.images?.provider],
  ] as const) {
    if (name && !names.includes(name))
      throw invalid([{ path: [...path], message: `there is no provider ${quote(name)}.${suggest(name, names)}` }]);
  }
  const complete = { ...config, providers };
  const faults = grantFaults(complete);
  if (faults.length) throw invalid(faults);
  return complete;
}
