// The report for people: a column for each team, then what approval meant and what did not pass.
import { excerpt, oneLine } from '../terminal-text.ts';
import type { Report, Summary } from './report.ts';
import { tally } from './tally.ts';

const FAILURES_SHOWN = 10;
const NONE = '-';
const WIDE =
  /[\u3000-\u30ff\uff01-\uff60\p{Emoji_Presentation}\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/gu;

export function tableOf({ teams, runs }: Report): string {
  const row = (label: string, cell: (team: Summary) => string): string[] => [label, ...teams.map(cell)];
  const counts = (label: string, field: 'stop_reasons' | 'failures'): string[][] =>
    [...new Set(teams.flatMap((team) => Object.keys(team[field])))].map((type) =>
      row(`${label}: ${type}`, (team) => figure(team[field][type] ?? 0)),
    );
  const judged = teams.some(({ judge_usage }) => judge_usage.model_calls);
  const rows = [
    row('', ({ team }) => oneLine(team)),
    row('Runs', (team) => figure(team.runs)),
    row('Passed', (team) => share(team.passed, team.runs)),
    row('Approved', (team) => share(team.approved, team.runs)),
    row('Revisions per run', ({ per_run }) => figure(per_run.revisions, 1)),
    row('Turns per run', ({ per_run }) => figure(per_run.turns, 1)),
    row('Tokens per run', ({ per_run, usage }) => (usage.estimated ? '~' : '') + figure(per_run.tokens)),
    row('Seconds per run', ({ per_run }) => figure(per_run.seconds, 1)),
    row('Cost per run', ({ per_run, runs }) => (runs ? cost(per_run.cost) : NONE)),
    row('Cost in all', ({ usage }) => cost(usage.cost)),
    ...(judged ? [row("Judge's cost in all", ({ judge_usage }) => cost(judge_usage.cost))] : []),
    ...counts('Stopped', 'stop_reasons'),
    ...counts('Not passed', 'failures'),
  ];
  const meanings = teams.map(({ team, approved_when }) =>
    oneLine(
      `${team}: ${approved_when ? `approved when ${approved_when}` : 'none of its endings is known to be approval'}.`,
    ),
  );
  const sections = [aligned(rows), meanings, failureLines(runs)];
  return sections.flatMap((lines) => (lines.length ? `${lines.join('\n')}\n` : [])).join('\n');
}

function failureLines(runs: Report['runs']): string[] {
  const described = runs.flatMap(({ team, line, case: label, failure }) =>
    failure ? oneLine(`${team}, line ${line} (${label}): ${failure.type}: ${excerpt(failure.detail)}`) : [],
  );
  const lines = Object.entries(tally(described)).map(([line, count]) => `${count}× ${line}`);
  const more = lines.length - FAILURES_SHOWN;
  return [...lines.slice(0, FAILURES_SHOWN), ...(more > 0 ? [`and ${figure(more)} more; --json has every run.`] : [])];
}

function aligned(rows: string[][]): string[] {
  const widthOf = (cell = ''): number => [...cell.replace(/\p{M}/gu, '')].length + (cell.match(WIDE)?.length ?? 0);
  const padded = (cell: string, column: number): string => {
    const gap = ' '.repeat(Math.max(...rows.map((cells) => widthOf(cells[column]))) - widthOf(cell));
    return column ? gap + cell : cell + gap;
  };
  return rows.map((cells) => cells.map(padded).join('   '));
}

function figure(value: number | null, decimals = 0): string {
  return value?.toLocaleString('en', { minimumFractionDigits: decimals, maximumFractionDigits: decimals }) ?? NONE;
}

/** Rounded down, so that 100% means all. */
function share(count: number | null, runs: number): string {
  return count === null || !runs ? NONE : `${figure(count)} (${Math.floor((100 * count) / runs)}%)`;
}

function cost(value: number | null): string {
  return value?.toLocaleString('en', { maximumSignificantDigits: 3 }) ?? 'no price';
}
