// JSON that a model wrote, and the schemas that users check it against.
import { setImmediate as breathe } from 'node:timers/promises';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { nestsDeeperThan } from '../schema/parse.ts';
import { messageOf } from '../schema/problem.ts';
import type { Reading } from './chat.ts';
import { unfenced } from './markdown.ts';
import { linearRegex } from './regex.ts';

const ERRORS_TOLD = 5;
const compiled = new LRUCache<string, ValidateFunction>({ max: 200 });

type AjvOfDraft = new (options: Options) => Ajv;
const regExp = Object.assign((pattern: string) => linearRegex(pattern), { code: 'linearRegex' });
const OPTIONS: Options = { strict: false, allErrors: true, logger: false, code: { regExp } };
/** One for each draft, since compiling a draft's own schema takes far longer than a user's. */
const schemaCheckers = new Map<AjvOfDraft, Ajv>();

/** Takes bare JSON, or JSON that a code fence or line breaks set apart from the words around it. */
export function readJson(text: string): Reading<unknown> {
  const whole = parsed(unfenced(text));
  const part = whole.complaint && (fencedBlock(text) ?? fencedSpan(text) ?? objectOnItsOwnLines(text));
  return part ? parsed(part) : whole;
}

function fencedBlock(text: string): string | undefined {
  const [open, close, another] = text.matchAll(/^ {0,3}(?:`{3,}|~{3,}) ?\w*[ \t]*$/gm);
  return open && close && !another ? text.slice(open.index + open[0].length, close.index) : undefined;
}

function fencedSpan(text: string): string | undefined {
  const pieces = text.split('```');
  return pieces.length === 3 ? pieces[1]?.replace(/^json/i, '') : undefined;
}

/** An object within a sentence may be an example or a refusal, and one after a bracket is part of something cut short. */
function objectOnItsOwnLines(text: string): string | undefined {
  const [start, end] = [text.indexOf('{'), text.lastIndexOf('}') + 1];
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const apart = !before.slice(before.lastIndexOf('\n') + 1).trim() && /^[ \t]*(?:[\r\n]|$)/.test(after);
  return start >= 0 && apart && !before.includes('[') && !after.includes('{') ? text.slice(start, end) : undefined;
}

function parsed(text: string): Reading<unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return nestsDeeperThan(LIMITS.bodyDepth, value) ? { complaint: 'the JSON is nested too deeply' } : { value };
  } catch (error) {
    return { complaint: `it is not JSON (${messageOf(error)})` };
  }
}

/** Gives a function that says what is wrong with a value, if anything. Throws if the schema itself is faulty. */
export async function checkerFor(schema: JsonObject): Promise<(value: unknown) => string | undefined> {
  const key = JSON.stringify(schema);
  const validate = compiled.get(key) ?? (await compile(schema));
  compiled.set(key, validate);
  return (value) => (validate(value) ? undefined : validate.errors?.slice(0, ERRORS_TOLD).map(describe).join('; '));
}

async function compile({ $schema, $async, ...schema }: JsonObject): Promise<ValidateFunction> {
  const Ajv = await ajvFor(String($schema));
  // A team may bring a hundred schemas, and other chats get a turn between them.
  await breathe();
  const schemaChecker = schemaCheckers.get(Ajv) ?? new Ajv(OPTIONS);
  schemaCheckers.set(Ajv, schemaChecker);
  schemaChecker.validateSchema(schema, true);
  // An Ajv keeps every `$id` that it has seen, so schemas must not share one.
  const ajv = new Ajv({ ...OPTIONS, validateSchema: false });
  (await import('ajv-formats')).default.default(ajv, { mode: 'fast' });
  return ajv.compile(schema);
}

async function ajvFor(draft: string): Promise<AjvOfDraft> {
  if (/draft-0\d/.test(draft)) return (await import('ajv')).Ajv;
  if (draft.includes('2019-09')) return (await import('ajv/dist/2019.js')).Ajv2019;
  return (await import('ajv/dist/2020.js')).Ajv2020;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail: unknown = params.allowedValues ?? params.additionalProperty;
  return `${instancePath || 'the value'} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}
