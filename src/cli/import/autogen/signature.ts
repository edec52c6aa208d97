// Reads a Python function's parameters from its text, without running it.
import type { JsonObject } from '../../../schema/fields.ts';

/** A string, even if it is left open, a comment, a run of plain characters, or one other character. */
const TOKEN = /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|#.*|[\w. ]+|[\s\S]/g;
const TYPES = new Map(
  Object.entries({
    str: 'string',
    int: 'integer',
    float: 'number',
    bool: 'boolean',
    dict: 'object',
    list: 'array',
    sequence: 'array',
    none: 'null',
  }),
);
const DEEPEST_TYPE = 8;

/** Defaults are not copied: they are code, and may be keys. */
export function parametersOf(code: string): JsonObject | undefined {
  const head = /^[ \t]*(?:async +)?def +[^\s(]+ *\(/m.exec(code);
  if (!head) return undefined;
  const parameters = split(code.slice(head.index + head[0].length), ',').flatMap((parameter) => {
    const [declared = '', fallback] = split(parameter, '=');
    const [name = '', type = ''] = split(declared, ':');
    const isArgument = /^[\p{L}_]/u.test(name) && name !== 'cancellation_token';
    return isArgument ? [{ name, schema: schemaOf(type, 0), required: fallback === undefined }] : [];
  });
  const required = parameters.filter(({ required }) => required).map(({ name }) => name);
  return {
    type: 'object',
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: required.length ? required : undefined,
  };
}

/** A type that is not known takes any value. */
function schemaOf(type: string, depth: number): JsonObject {
  if (depth > DEEPEST_TYPE) return {};
  const inner = (text = ''): JsonObject => schemaOf(text, depth + 1);
  const options = split(type, '|');
  if (options.length > 1) return { anyOf: options.map(inner) };
  const open = type.indexOf('[');
  const name = (open < 0 ? type : type.slice(0, open)).split('.').at(-1)?.toLowerCase() ?? '';
  const args = open < 0 ? [] : split(type.slice(open + 1), ',').filter(Boolean);
  if (name === 'annotated') return { ...inner(args[0]), description: stringOf(args[1] ?? '') };
  if (name === 'optional') return { anyOf: [inner(args[0]), { type: 'null' }] };
  if (name === 'union' && args.length) return { anyOf: args.map(inner) };
  if (name === 'literal' && args.length && args.every(stringOf)) return { type: 'string', enum: args.map(stringOf) };
  return TYPES.get(name) === 'array' ? { type: 'array', items: inner(args[0]) } : { type: TYPES.get(name) };
}

function stringOf(literal: string): string | undefined {
  return /^("""|'''|"|')(.*)\1$/s.exec(literal)?.[2]?.replace(/\\(["'\\])/g, '$1');
}

/** Splits outside strings and brackets, and stops at a bracket that closes none. */
function split(text: string, separator: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const [token] of text.matchAll(TOKEN)) {
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token) && --depth < 0) break;
    if (token === separator && depth === 0) parts.push('');
    else if (!token.startsWith('#')) parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim());
}
