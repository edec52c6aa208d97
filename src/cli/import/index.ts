// `plenum import`: the team goes to standard output, and what to look over to standard error.
import { stringify } from 'yaml';
import { LIMITS } from '../../schema/limits.ts';
import { type Fault, invalid, messageOf, Problem, pathText } from '../../schema/problem.ts';
import type { TeamSpec } from '../../schema/team.ts';
import { readYaml } from '../../schema/yaml.ts';
import { withFile } from '../read-file.ts';
import { oneLine } from '../terminal-text.ts';
import { convert } from './convert.ts';

export async function importTeam(file: string, options: { team?: string }): Promise<void> {
  const { yaml, notes } = await withFile(file, async (text) => {
    const { team, notes } = await convert(/\.ya?ml$/i.test(file) ? readYaml(text).value : readJson(text), options.team);
    return { yaml: yamlOf(team), notes };
  });
  process.stdout.write(yaml);
  if (notes.length) console.error(listing(notes));
}

function yamlOf(team: TeamSpec): string {
  // The library escapes most control characters, but not all that a terminal obeys.
  const hasControls = /[\u007f-\u009f]/.test(JSON.stringify(team));
  const written = stringify(team, {
    lineWidth: 0,
    // Where it breaks quoted text into lines, it turns a line of one space into a backslash.
    doubleQuotedMinMultiLineLength: Infinity,
    ...(hasControls && { defaultStringType: 'QUOTE_DOUBLE' }),
  });
  const yaml = written.replace(/[\u007f-\u009f]/g, oneLine);
  if (yaml.length <= LIMITS.yamlChars) return yaml;
  throw new Problem(
    413,
    'too_large',
    `its team is longer than the ${LIMITS.yamlChars} characters that a team file may have`,
  );
}

/** Each note once, above the places that it concerns. */
function listing(notes: Fault[]): string {
  const places = new Map<string, string[]>(notes.map(({ message }) => [message, []]));
  for (const { message, path } of notes) places.get(message)?.push(`  ${pathText(path) || '(the whole file)'}`);
  return [...places].flat(2).map(oneLine).join('\n');
}

function readJson(text: string): unknown {
  if (text.length > LIMITS.bodyBytes) {
    throw new Problem(413, 'too_large', `may be ${LIMITS.bodyBytes} characters long at most`);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    // The rest of the parser's words may quote the text around the fault, and so a key.
    const [cause] = messageOf(error).split(/, (?:\.{3})?"| (?:in JSON )?at position/);
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? text.slice(0, Number(position)).split('\n').length : undefined;
    const message = `is not JSON (${cause}). Save it with model_dump_json() or json.dump(). YAML needs a .yaml name.`;
    throw invalid([{ path: [], message, line }]);
  }
}
