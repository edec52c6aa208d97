// AutoGen Studio wraps teams in database rows, galleries and API answers.
import { quote } from '../../../schema/problem.ts';
import type { Source } from '../source.ts';

const WRAPPERS = ['data', 'component', 'config', 'components', 'teams'];

export function chooseTeam(file: Source, choice: string | undefined): Source {
  const teams = componentsIn(file);
  if (!teams.length) {
    throw file.fault(
      'holds no team. Expected an AutoGen component with a `provider`, an AutoGen Studio team or gallery, or a Qwen-Agent group with `agents`.',
    );
  }
  const labels = teams.map((team) => team.at('label').text() ?? '');
  const numbered = teams.find((_, index) => choice === String(index + 1));
  if (numbered) return numbered;
  const chosen = teams.filter(
    (_, index) => choice === undefined || choice.toLowerCase() === labels[index]?.toLowerCase(),
  );
  if (chosen[0] && chosen.length === 1) return chosen[0];
  const list = labels.map((label, index) => `${index + 1} ${quote(label)}`).join(', ');
  throw file.fault(`choose one of its teams with --team and a number or label: ${list}`);
}

function componentsIn(source: Source): Source[] {
  if (Array.isArray(source.value)) return source.items().flatMap(componentsIn);
  if (source.has('provider')) return [source];
  return WRAPPERS.filter((key) => source.has(key)).flatMap((key) => componentsIn(source.at(key)));
}
