// `plenum eval`: every team runs every case several times.
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { type Client, PlenumError, type Session, type TeamInput, unwrap } from '../../client/index.ts';
import { Problem } from '../../schema/problem.ts';
import type { Team } from '../../schema/team.ts';
import { untilAborted } from '../../schema/until-aborted.ts';
import { type Connection, connect } from '../connect.ts';
import { usageError } from '../errors.ts';
import { EXIT } from '../exit-status.ts';
import { loadSettings } from '../settings.ts';
import { catchSignals } from '../signals.ts';
import { oneLine, plain } from '../terminal-text.ts';
import { openSession } from '../with-session.ts';
import { type Case, readCases } from './cases.ts';
import { createJudge, judgeTeam } from './judge.ts';
import type { EvalOptions } from './options.ts';
import { showProgress } from './progress.ts';
import { waitOutRateLimits } from './rate-limits.ts';
import { type Report, reportOn } from './report.ts';
import { reviewOf } from './review.ts';
import { createRunner } from './runner.ts';
import { tableOf } from './table.ts';
import { type Entrant, type Outcome, runTrial, type Trial } from './trial.ts';

const MOST_RUNS = 100_000;

export async function evaluate(teamsAndCases: string[], options: EvalOptions): Promise<number> {
  const [names, file] = [teamsAndCases.slice(0, -1), teamsAndCases.at(-1)];
  if (!names.length || !file) throw usageError('Give one or more teams, and then the cases file.');
  if (new Set(names).size < names.length) throw usageError('Give each team once. --repeats runs it more often.');
  const cases = (await readCases(file)).map((each) => ({
    ...each,
    rubric: each.rubric ?? options.rubric,
    variables: { ...options.var, ...each.variables },
  }));
  const planned = names.length * cases.length * options.repeats;
  if (planned > MOST_RUNS) throw usageError(`That makes ${planned} runs, and an evaluation may have ${MOST_RUNS}.`);

  const settings = await loadSettings();
  // The reason is a signal's exit status, or the error that made it pointless to go on.
  const halt = new AbortController();
  const { signal } = halt;
  setMaxListeners(0, signal);
  void catchSignals().left.then((status) => halt.abort(status));
  const connection = await connect(settings, options);
  try {
    waitOutRateLimits(connection.client, signal);
    const entrants = await untilAborted(admit(connection, names, cases, options), signal);
    const runs = await runAll(connection.client, trialsOf(entrants, cases, options.repeats), options, halt);
    if (!runs.length) throw signal.reason;
    const report = reportOn(entrants, runs, planned);
    process.stdout.write(options.json ? `${plain(JSON.stringify(report, null, 2))}\n` : tableOf(report));
    if (runs.length === planned) return statusOf(report, options);
    console.error(`Stopped early: the report covers ${runs.length} of ${planned} runs.`);
    throw signal.reason;
  } catch (error) {
    if (typeof signal.reason === 'number') return signal.reason;
    throw error;
  } finally {
    await connection.close();
  }
}

/** Makes and deletes sessions, so that whatever the server would refuse is found before any model is paid. */
async function admit(connection: Connection, names: string[], cases: Case[], options: EvalOptions): Promise<Entrant[]> {
  const { client } = connection;
  const discard = ({ id }: Session): Promise<unknown> =>
    unwrap(client.DELETE('/v1/sessions/{id}', { params: { path: { id } } }));
  // Cases that set the same variables, whatever their values, lack the same ones.
  const shapeOf = ({ variables }: Case): string =>
    JSON.stringify(variables, (_, value) => (typeof value === 'object' ? value : true));
  const samples = new Map(cases.toReversed().map((each) => [shapeOf(each), each]));

  const entrants = new Map<string, Entrant>();
  for (const name of names) {
    for (const { variables, line } of samples.values()) {
      const session = await openSession(connection, name, { var: variables }).catch((error) => {
        const lacksVariable = error instanceof Problem && error.message.includes('--var');
        throw lacksVariable ? usageError(`${name}, with the case on line ${line}: ${error.message}`) : error;
      });
      await discard(session);
      const team = session.team as Team;
      // A file is not read again, so that it can be edited in the meantime.
      const given = session.team_name ?? (session.team as TeamInput);
      entrants.set(name, { name, given, team, review: reviewOf(name, team, options.approval) });
    }
  }
  if (cases.some(({ rubric }) => rubric)) {
    await unwrap(client.POST('/v1/sessions', { body: { team: judgeTeam(options) } })).then(discard, (error) => {
      if (!(error instanceof PlenumError && error.problem.status === 400)) throw error;
      throw usageError(`The rubric's judge cannot run: ${error.message}\nSee --judge-model and --judge-provider.`);
    });
  }
  return [...entrants.values()];
}

/** Teams take turns, so that they meet the same load, and an evaluation that is cut short still compares them. */
function trialsOf(entrants: Entrant[], cases: Case[], repeats: number): Trial[] {
  return Array.from({ length: repeats }, (_, index) => index + 1).flatMap((repeat) =>
    cases.flatMap((testCase) => entrants.map((entrant) => ({ entrant, testCase, repeat }))),
  );
}

/** Gives the outcomes of the trials that had ended before any halt. */
async function runAll(
  client: Client,
  trials: Trial[],
  options: EvalOptions,
  halt: AbortController,
): Promise<Outcome[]> {
  const runner = createRunner(client, halt.signal);
  const judge = createJudge(runner, judgeTeam(options));
  const progress = showProgress(trials.length);
  const outcomes = await pLimit(options.concurrency).map(trials, async (trial) => {
    if (halt.signal.aborted) return [];
    try {
      const outcome = await runTrial(trial, { runner, judge, options });
      progress.add(outcome.passed);
      return [outcome];
    } catch (error) {
      halt.abort(error);
      return [];
    }
  });
  progress.erase();
  return outcomes.flat();
}

function statusOf({ teams }: Report, { threshold }: EvalOptions): number {
  if (threshold === undefined)
    return teams.some(({ failures }) => failures.error || failures.judge_error) ? EXIT.failed : EXIT.complete;
  const below = teams.filter(({ pass_rate }) => (pass_rate ?? 0) < threshold);
  for (const { team, passed, runs } of below)
    console.error(oneLine(`${team} is below the threshold: ${passed} of ${runs} runs passed.`));
  return below.length ? EXIT.belowThreshold : EXIT.complete;
}
