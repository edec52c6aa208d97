// What people can do to a conversation. Each input is a pure function from the state to entries.
import { isDeepStrictEqual } from 'node:util';
import type { Entry, MessageEntry } from '../schema/entries.ts';
import type { JsonObject } from '../schema/fields.ts';
import type { Attachment } from '../schema/message.ts';
import { invalid, notFound, Problem, quote, suggest } from '../schema/problem.ts';
import type { NewMessage, NewSession, RunOptions, ToolAnswer } from '../schema/session.ts';
import { everyoneIn, type Team } from '../schema/team.ts';
import { newRun } from './close.ts';
import { interrupt, mentionsBy, messageEntry, type Now } from './message.ts';
import { findName, namesOf, USER } from './names.ts';
import { strategyOf } from './selection/index.ts';
import { answerableTurns, isWaiting, runOf, type State } from './state.ts';
import { returned } from './tool-calls.ts';

const MAX_RECOVERIES = 10;

export type Attached = Pick<MessageEntry, 'documents' | 'searchable'> & { attachments: Attachment[] };

export function configure(now: Now, team: Team, team_name: string | null, variables: JsonObject): Entry[] {
  mustBeIdle(now.state, 'change its team');
  return [...keepFailedWork(now), { type: 'session.configured', team, team_name, variables }];
}

/** One of the messages with which a session is created. */
export function earlierMessage(now: Now, given: NonNullable<NewSession['messages']>[number], index: number): Entry {
  const { role = 'user', author, content } = given;
  if (role === 'agent' && !author)
    throw invalid([{ path: ['messages', index, 'author'], message: "is required for an agent's message" }]);
  return { ...messageEntry(now.state.root, { role, author: author ?? USER, content }, now), kind: 'earlier' };
}

/** A message answers a wait for its author, joins the run under way, or starts one. */
export function post(now: Now, input: NewMessage, attached?: Attached): Entry[] {
  const { state, world } = now;
  const author = authorOf(state.root.team, input.author);
  const isAwaited = ({ participant }: { participant: Team['participants'][number] }): boolean =>
    participant.type === 'human' && findName(author, [participant.name]) !== undefined;
  const turn = state.run ? answerableTurns(state.root).find(isAwaited) : undefined;
  const level = turn?.level ?? state.root;
  const run = state.run ? runOf(state) : newRun(state, world.now());

  const { attachments = [], ...documents } = attached ?? {};
  const fields = { role: 'user', run_id: run.id, content: input.content, attachments } as const;
  const entry = messageEntry(
    level,
    turn ? { ...fields, id: turn.id, author: turn.speaker } : { ...fields, author },
    now,
  );
  const mentions = mentionsBy(entry.message, level, listedIn(input, level.team));
  const message: Entry = { ...entry, ...documents, mentions, max_turns: input.max_turns };

  if (state.run) return [message];
  const entries = [...keepFailedWork(now), message];
  return [...entries, { type: 'run.started', run, messages: [state.seq + entries.length] }];
}

/** Goes on with no new message: from where the last run stopped, or from the step at which it failed. */
export function goOn({ state, world }: Now, options: RunOptions): Entry[] {
  mustBeIdle(state, 'start a run');
  const { team } = state.root;
  const listed = listedIn(options, team);
  const mentions = listed.length && strategyOf(team).mentions !== 'none' ? listed : undefined;
  const started = {
    type: 'run.started',
    run: newRun(state, world.now()),
    mentions,
    max_turns: options.max_turns,
  } as const;
  if (!state.failed) return [{ ...started, messages: state.unread.map(({ seq }) => seq) }];
  const turns = [...state.turns.values()].filter(({ participant }) => participant.type !== 'human');
  return [
    { ...started, messages: [], takes_up: true },
    ...turns.map(
      ({ id, level, speaker, reason }): Entry => ({
        type: 'turn.started',
        level: level.id,
        message_id: id,
        speaker,
        path: level.path,
        reason,
      }),
    ),
  ];
}

/** Gives no entries for an answer that was already given. */
export function answerCall({ state }: Now, callId: string, { approve, reason, result }: ToolAnswer): Entry[] {
  const { call } = state.asked.get(callId) ?? {};
  if (!call) throw notFound('tool call', callId, ' Only the calls in `waiting_for` take an answer.');
  const isApproval = call.wait === 'approval';
  if (isApproval ? approve === undefined || result !== undefined : result === undefined && approve !== false) {
    const path = [isApproval ? 'approve' : 'result'];
    throw invalid([
      { path, message: `is required: this call waits for ${isApproval ? 'an approval, not a result' : 'its result'}` },
    ]);
  }

  if (!isWaiting(call)) {
    const same =
      isApproval || approve === false ? call.approved === approve : isDeepStrictEqual(call.outcome?.result, result);
    if (same) return [];
    throw new Problem(409, 'already_answered', `The call ${quote(callId)} has already had a different answer.`);
  }
  if (!state.run || !answerableTurns(state.root).some(({ id }) => id === call.messageId)) {
    throw new Problem(409, 'not_waiting', `The run no longer waits for the call ${quote(callId)}.`);
  }
  if (approve === false) {
    const refusal = `A person refused this call, so it was not made.${reason ? ` Their reason: ${reason}` : ''}`;
    return [{ ...returned(call, refusal, { isError: true }), refused: true }];
  }
  return [
    isApproval ? { type: 'tool.approved', message_id: call.messageId, call_id: callId } : returned(call, result, {}),
  ];
}

export function cancel({ state }: Now): Entry[] {
  return state.run && state.root.stop?.type !== 'cancelled' ? [{ type: 'run.cancelled' }] : [];
}

/** For a session whose log says that it is running, though nobody runs it. */
export function recover({ run }: State): Entry[] {
  if (run?.status !== 'running') return [];
  if (run.recoveries + 1 < MAX_RECOVERIES) return [{ type: 'run.recovered' }];
  const message = `The run was recovered ${MAX_RECOVERIES} times without finishing a step.`;
  return [{ type: 'run.recovered' }, { type: 'run.failed', error: { code: 'crash_loop', message } }];
}

/** When a failed run will not be taken up, tool calls that it made stay in the history, so that they are not repeated. */
function keepFailedWork(now: Now): Entry[] {
  const { failed, root } = now.state;
  return failed ? root.turns.flatMap((turn) => interrupt(turn, now)) : [];
}

function mustBeIdle({ run }: State, action: string): void {
  if (!run) return;
  throw new Problem(409, 'session_busy', `The session is ${run.status}. Let the run end, or cancel it, to ${action}.`);
}

export function authorOf(team: Team, given: string | undefined): string {
  const everyone = everyoneIn(team);
  const humans = [...new Set(everyone.filter(({ type }) => type === 'human').map(({ name }) => name))];
  const refuse = (message: string): Problem => invalid([{ path: ['author'], message }]);
  if (given === undefined) {
    if (humans.length > 1) throw refuse(`is required, as this team has several people: ${humans.join(', ')}`);
    return humans[0] ?? USER;
  }
  const human = findName(given, humans);
  const teams = [team, ...everyone.flatMap((seat) => (seat.type === 'team' ? [seat.team] : []))];
  const machines = [...everyone.map(({ name }) => name), ...teams.flatMap((each) => strategyOf(each).voice ?? [])];
  if (!human && findName(given, machines)) throw refuse(`${quote(given)} is an agent, and only people post messages`);
  return human ?? given;
}

function listedIn({ mentions = [] }: RunOptions, team: Team): string[] {
  const names = namesOf(team);
  const found = mentions.map((given, index) => {
    const name = findName(given.replace(/^[@＠]/, ''), names);
    if (name) return name;
    throw invalid([
      { path: ['mentions', index], message: `${quote(given)} is not a participant.${suggest(given, names)}` },
    ]);
  });
  return [...new Set(found)];
}
