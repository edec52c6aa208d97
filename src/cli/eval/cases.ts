// Reads a cases file: a YAML or JSON list, JSON Lines, or plain lines.
import path from 'node:path';
import { parseDocument, visit } from 'yaml';
import { z } from 'zod';
import { filled, isObject, JsonObject, listOf, oneLine, Prose } from '../../schema/fields.ts';
import { LIMITS } from '../../schema/limits.ts';
import { parse } from '../../schema/parse.ts';
import { type Fault, invalid, messageOf, Problem } from '../../schema/problem.ts';
import { readYaml } from '../../schema/yaml.ts';
import { withFile } from '../read-file.ts';

const TABLE_FILE = /^\.(?:csv|tsv|xlsx?|ods)$/;
const LOOKS_STRUCTURED = /^[ \t[{-]*"?(?:task|expect|rubric)"?:|^\{.*"task":/m;

const Expected = filled(z.string().max(10_000));
const WrittenCase = z.strictObject({
  task: filled(z.string().trim().max(LIMITS.messageChars)),
  name: oneLine(200).optional(),
  expect: z.union([z.array(Expected).max(100), Expected]).optional(),
  rubric: filled(Prose).optional(),
  variables: JsonObject.optional(),
});

export interface Case extends z.infer<typeof WrittenCase> {
  expect: string[];
  line: number | undefined;
}

/** A case that has not been checked yet. */
interface Item {
  read(): unknown;
  lineOf(path: Fault['path']): number | undefined;
}

export function readCases(file: string): Promise<Case[]> {
  return withFile(file, (text) => {
    const faults: Fault[] = [];
    const cases = itemsOf(text, path.extname(file).toLowerCase()).flatMap(({ read, lineOf }) => {
      try {
        const written = parse(WrittenCase, fieldsOf(read()));
        return { ...written, expect: listOf(written.expect), line: lineOf([]) };
      } catch (error) {
        if (!(error instanceof Problem && error.faults)) throw error;
        faults.push(...error.faults.map((fault) => ({ ...fault, line: lineOf(fault.path) })));
        return [];
      }
    });
    if (faults.length) throw invalid(faults);
    if (!cases.length) throw refusal('there are no cases in it');
    return cases;
  });
}

function fieldsOf(value: unknown): unknown {
  const [key = '', ...others] = isObject(value) ? Object.keys(value) : [];
  if (!others.length && /\S \S/.test(key)) throw refusal('a task with ": " in it must be put in quotes');
  return typeof value === 'object' ? value : { task: value };
}

function itemsOf(text: string, extension: string): Item[] {
  if (/^\.(?:ya?ml|json)$/.test(extension)) return listItems(text);
  if (/^\.(?:jsonl|ndjson)$/.test(extension)) return /^\s*\[/.test(text) ? listItems(text) : lineItems(text, readJson);
  // Read as plain lines, these would all run, and their checks would be lost.
  if (TABLE_FILE.test(extension)) throw refusal('tables are not read. Use .yaml, .jsonl, or .txt with one task a line');
  if (LOOKS_STRUCTURED.test(text))
    throw refusal('this looks like YAML or JSON, so its name must end in .yaml, .json or .jsonl');
  return lineItems(text, (line) => line);
}

function listItems(text: string): Item[] {
  if (text.length > LIMITS.yamlChars)
    throw refusal(`a list may be ${LIMITS.yamlChars} characters long at most. Use JSON Lines, in a .jsonl file`);
  if (/^\s*\{.*\}\s*[\r\n]\{/.test(text)) throw refusal('this looks like JSON Lines, so its name must end in .jsonl');
  const { value, lineOf } = readYaml(text);
  refuseMisreadComments(text);
  const list = value ?? [];
  if (!Array.isArray(list))
    throw refusal('it must be a list of cases, such as "- task: Write a slogan". The cases file comes after the teams');
  return list.flatMap((item, index) =>
    item === null ? [] : { read: () => item, lineOf: (at) => lineOf([index, ...at]) },
  );
}

/** YAML reads `Post under #news` as "Post under", `expect: #fff` as no check at all, and `// a note` as a task. */
function refuseMisreadComments(text: string): void {
  if (!/[ \t]#[^\s#]|(?<!:)\/\//.test(text)) return;
  const source = text.replace(/\r\n?/g, '\n');
  const refusalAt = (at: number, message: string): Problem =>
    invalid([{ path: [], message, line: source.slice(0, at).split('\n').length }]);
  const cut = /[ \t]*#[^\s#]/y;
  visit(parseDocument(source, { uniqueKeys: false }), {
    Scalar(_, { type, range }) {
      if (type !== 'PLAIN' || !range) return;
      const [start, end] = range;
      if (source.startsWith('//', start)) throw refusalAt(start, 'a comment begins with #, not //');
      cut.lastIndex = end;
      if (cut.test(source))
        throw refusalAt(
          end,
          "from # on, this would be a comment. Put the text in quotes, or a space after a comment's #",
        );
    },
  });
}

function lineItems(text: string, read: (line: string) => unknown): Item[] {
  return text
    .split(/\r\n|\r|\n/)
    .flatMap((line, index) => (line.trim() ? { read: () => read(line.trim()), lineOf: () => index + 1 } : []));
}

function readJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch (error) {
    throw refusal(`each line must be one whole case in JSON (${messageOf(error)})`);
  }
}

function refusal(message: string): Problem {
  return invalid([{ path: [], message }]);
}
