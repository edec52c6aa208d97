// One run of one case by one team, and what came of it.
import type { Run, TeamInput, Usage } from '../../client/index.ts';
import { quote } from '../../schema/problem.ts';
import type { Team } from '../../schema/team.ts';
import { awaited } from '../run.ts';
import { excerpt } from '../terminal-text.ts';
import type { Case } from './cases.ts';
import type { Judge, Judgement } from './judge.ts';
import type { EvalOptions } from './options.ts';
import { isApproved, ownTurns, type Review, revisionsIn } from './review.ts';
import type { Runner } from './runner.ts';
import { containsWords } from './words.ts';

const LABEL_CHARS = 60;

export interface Entrant {
  /** As it was typed. */
  name: string;
  /** What each session is made from. */
  given: string | TeamInput;
  team: Team;
  review: Review;
}

export interface Trial {
  entrant: Entrant;
  testCase: Case;
  repeat: number;
}

interface Failure {
  type: 'error' | 'waiting' | 'not_approved' | 'incomplete' | 'expect' | 'rubric' | 'judge_error';
  detail: string;
}

export interface Outcome {
  team: string;
  case: string;
  line: number | undefined;
  repeat: number;
  session_id: string;
  passed: boolean;
  /** The first thing that kept it from passing. */
  failure: Failure | null;
  approved: boolean | null;
  revisions: number | null;
  turns: number;
  stop_reason: string;
  seconds: number;
  usage: Usage;
  result: string | null;
  judge: Judgement | null;
}

export async function runTrial(
  { entrant, testCase, repeat }: Trial,
  { runner, judge, options: { as, maxTurns } }: { runner: Runner; judge: Judge; options: EvalOptions },
): Promise<Outcome> {
  const { task, variables, rubric, expect, line } = testCase;
  const label = testCase.name ?? excerpt(task, LABEL_CHARS);
  const { run, seconds } = await runner({
    team: entrant.given,
    task,
    title: `Eval: ${label}`,
    variables,
    as,
    maxTurns,
  });
  const { status, stop_reason, result, usage } = run;
  const turns = ownTurns(entrant.team, run.messages);
  const approved = await isApproved(entrant.review, run, turns);

  const flaw = flawOf(run, approved, expect);
  // A run that has failed already is not worth a model call.
  const judgement =
    rubric && result && !flaw ? await judge({ rubric, task, answer: result.content }, `Judge: ${label}`) : null;
  const failure = flaw ?? objectionOf(judgement);
  return {
    team: entrant.name,
    case: label,
    line,
    repeat,
    session_id: run.session_id,
    passed: !failure,
    failure,
    approved,
    revisions: entrant.review.revises ? revisionsIn(turns) : null,
    turns: turns.length,
    stop_reason: stop_reason?.type ?? status,
    seconds: Number(seconds.toFixed(3)),
    usage,
    result: result?.content ?? null,
    judge: judgement,
  };
}

function flawOf(run: Run, approved: boolean | null, expect: string[]): Failure | null {
  const { status, error, result, stop_reason, waiting_for } = run;
  const stop = stop_reason?.detail ?? '';
  if (status === 'waiting')
    return { type: 'waiting', detail: `It waited for ${waiting_for.map(awaited).join(' and ')}.` };
  if (status !== 'completed') return { type: 'error', detail: error?.message ?? 'It was cancelled.' };
  if (approved === false) return { type: 'not_approved', detail: stop };
  if (!result?.complete) return { type: 'incomplete', detail: `The result is cut short or missing. ${stop}` };
  const missing = expect.filter((words) => !containsWords(result.content, words));
  return missing.length ? { type: 'expect', detail: `The result lacks ${missing.map(quote).join(', ')}.` } : null;
}

function objectionOf(judgement: Judgement | null): Failure | null {
  if (!judgement || judgement.pass) return null;
  return { type: judgement.pass === false ? 'rubric' : 'judge_error', detail: judgement.reason };
}
