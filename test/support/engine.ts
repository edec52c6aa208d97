// The conversation engine in memory: a scripted outside world, a clock that moves only when told to, and a JSON log.
import { setImmediate as nextTick } from 'node:timers/promises';
import { apply } from '../../src/chat/fold/index.ts';
import * as inputs from '../../src/chat/inputs.ts';
import { createRunner } from '../../src/chat/run.ts';
import { newState } from '../../src/chat/state.ts';
import { teamFaults } from '../../src/chat/validate.ts';
import { describeFault } from '../../src/schema/problem.ts';
import { TeamSpec } from '../../src/schema/team.ts';
import { scriptedWorld } from './world.ts';

const START = Date.parse('2030-05-17T12:00:00Z');
const PATIENCE_MS = 10_000;

/** A participant given as a string is an agent of that name. */
export const team = (participants, fields = {}) => ({
  participants: participants.map((seat) => (typeof seat === 'string' ? { name: seat } : seat)),
  ...fields,
});
export const human = (name) => ({ name, type: 'human' });
export const nested = (name, participants, fields = {}) => ({ name, type: 'team', team: team(participants, fields) });

/** An edge given as a string reads `From>To`. */
export const graph = (edges, fields = {}) => ({
  type: 'graph',
  edges: edges.map((each) => (typeof each === 'string' ? edge(each) : each)),
  ...fields,
});
export function edge(route, fields = {}) {
  const [from, to] = route.split('>');
  return { from, to, ...fields };
}

/** Its results come from the script, under its name; the address is never used. */
export const tool = (name, fields = {}) => ({
  type: 'http',
  name,
  url: 'http://127.0.0.1/',
  parameters: { type: 'object' },
  ...fields,
});

/** Opens a session. See `scriptedWorld` for the script and the options. */
export async function open(spec, script = {}, { variables = {}, messages = [], ...options } = {}) {
  const session = sessionOn([], script, options);
  await session.configure(spec, variables);
  await session.input((now) => messages.map((message, index) => inputs.earlierMessage(now, message, index)));
  return session;
}

function sessionOn(steps, script, { downtime = 0, ...options }) {
  const log = steps.flatMap((step) => JSON.parse(step));
  const state = newState('ses_test');
  for (const logged of structuredClone(log)) apply(state, logged);
  const { world, clock, seen, faults } = scriptedWorld(script, options, (state.at || START) + downtime, (step) => {
    steps.push(JSON.stringify(step));
    log.push(...JSON.parse(steps.at(-1)));
  });
  const runner = createRunner(state, world);
  const isRunning = () => state.run?.status === 'running';

  /** Lets all happen that takes no time on the clock. */
  async function settle() {
    const limit = Date.now() + PATIENCE_MS;
    do {
      await nextTick();
      if (faults.length) throw faults[0];
      if (Date.now() > limit) throw new Error('the run is stuck: it is running, and nothing is under way');
    } while (isRunning() && clock.next() === Infinity);
  }

  const entries = (...types) => log.map(({ entry }) => entry).filter(({ type }) => types.includes(type));
  const nameAt = (path, name) => [...path, name].join('/');

  const session = {
    ...seen,
    state,
    steps,
    log,
    entries,
    now: world.now,
    /** Each run, as it was last announced. */
    get runs() {
      const runs = entries('run.started', 'run.waiting', 'run.resumed', 'run.finished').map(({ run }) => [run.id, run]);
      return [...new Map(runs).values()];
    },
    get run() {
      return session.runs.at(-1);
    },
    get stop() {
      return session.run.stop_reason?.type;
    },
    get messages() {
      return entries('message.created').map(({ message }) => message);
    },
    get lines() {
      return session.messages.map(({ path, author, content }) => `${nameAt(path, author)}: ${content}`);
    },
    /** Who was given the floor, as in `A Crew Crew/B`. */
    get turns() {
      return entries('turn.started', 'turn.offered')
        .map(({ path, speaker }) => nameAt(path, speaker))
        .join(' ');
    },
    get reasons() {
      return entries('turn.started', 'turn.offered').map(({ reason }) => reason);
    },
    requestsOf: (caller) => seen.requests.filter((request) => request.caller === caller),
    /** A request less its system message, as `role: content`. The default is the caller's last. */
    viewOf: (caller, at = -1) =>
      session
        .requestsOf(caller)
        .at(at)
        .messages.slice(1)
        .map(({ role, content }) => `${role}: ${content}`),

    async input(make) {
      runner.append(make({ state, world }));
      await settle();
    },
    /** Moves the clock on by `ms`, or until the run ends or waits. */
    async pass(ms = Infinity) {
      const end = world.now() + ms;
      while (isRunning() && clock.next() <= end) {
        clock.fireNext();
        await settle();
      }
      if (end < Infinity) clock.set(end);
      return session.run;
    },
    // These three leave the clock where it is, and the three after them go on until the run ends or waits.
    post: (content, { attached, ...fields } = {}) =>
      session.input((now) => inputs.post(now, { content, ...fields }, attached)),
    start: (fields = {}) => session.input((now) => inputs.goOn(now, fields)),
    give: (id, answer) => session.input((now) => inputs.answerCall(now, id, answer)),
    say: (content, fields) => session.post(content, fields).then(() => session.pass()),
    goOn: (fields) => session.start(fields).then(() => session.pass()),
    answer: (id, answer) => session.give(id, answer).then(() => session.pass()),
    cancel: () => session.input(inputs.cancel),
    reset: () => session.cancel().then(() => session.input(() => [{ type: 'session.reset' }])),
    async configure(spec, variables = {}) {
      const parsed = TeamSpec.parse(spec);
      const problems = await teamFaults(parsed);
      if (problems.length) throw new Error(`the team is not valid: ${problems.map(describeFault).join('; ')}`);
      await session.input((now) => inputs.configure(now, parsed, null, variables));
    },

    /** A new process that finds the first `count` steps of this log on disk. */
    async restart(nextScript, { count = steps.length, ...more } = {}) {
      const next = sessionOn(steps.slice(0, count), nextScript, { ...options, ...more });
      await next.input((now) => inputs.recover(now.state));
      return next;
    },
    /** A copy of the log up to the message that reads `line`. */
    async fork(line, nextScript) {
      const { id } = session.messages[session.lines.indexOf(line)];
      const cut = log.findIndex(({ entry }) => entry.message?.id === id);
      const copy = sessionOn([JSON.stringify(log.slice(0, cut + 1))], nextScript, options);
      await copy.input(() => [{ type: 'session.forked' }]);
      return copy;
    },
  };
  return session;
}
