// What "approved" and "revisions" mean for a team. docs/evaluations.md has the definitions.
import type { Chat } from '../../chat/chat.ts';
import { describeCondition, isLimit, isSlow, reasonFor, testCondition } from '../../chat/conditions/index.ts';
import { shapeOf } from '../../chat/selection/graph-shape.ts';
import { type ConditionSpec, leavesOf, spelledOut } from '../../schema/condition.ts';
import type { Message } from '../../schema/message.ts';
import type { Run, StopReason } from '../../schema/run.ts';
import type { Edge } from '../../schema/selection.ts';
import type { Team } from '../../schema/team.ts';
import { usageError } from '../errors.ts';
import { tally } from './tally.ts';
import { containsWords } from './words.ts';

/** A way in which a judgement of the work can end a run. */
interface Verdict {
  /** Completes "Approved when …". */
  when: string;
  ended(stop: StopReason, turns: Message[]): boolean | Promise<boolean>;
}

/** A condition that is enough by itself. Its `type` is that of the stop reason that it gives. */
type Branch = Parameters<typeof reasonFor>[0];

export interface Review {
  /** Empty if the team has no review, or if its approvals cannot be told from its other endings. */
  approvals: Verdict[];
  revises: boolean;
}

/** A team that can also end on REJECTED must not have that counted, and only `chosen` can say which is which. */
export function reviewOf(name: string, team: Team, chosen: string[] = []): Review {
  const loops = loopsOf(team);
  const endings = [...conditionVerdicts(team.termination), ...(loops.length ? [loopVerdict(loops)] : [])];
  const verdicts = endings.filter((verdict) => verdict !== undefined);
  const revises = endings.length > 0;
  if (endings.length < 2) return { approvals: verdicts, revises };

  const matches = chosen.map((text) => verdictsNamed(text, verdicts));
  const approvals = [...new Set(matches.flat())];
  const mayBeHidden = verdicts.length < endings.length;
  if (matches.every(({ length }) => length < 2) && (approvals.length || mayBeHidden)) return { approvals, revises };
  const list = verdicts.map(({ when }) => `\n  ${when}`).join('');
  throw usageError(
    `${name} ends when:${list}\nSay which is approval, with --approval and its whole line, or words that only it has.`,
  );
}

/** One verdict's words may all stand in another's, so saying it in full must be enough. */
function verdictsNamed(text: string, verdicts: Verdict[]): Verdict[] {
  const whole = verdicts.filter(({ when }) => when === text.trim());
  return whole.length ? whole : verdicts.filter(({ when }) => containsWords(when, text));
}

/** Null if that cannot be known. */
export async function isApproved(
  { approvals }: Review,
  run: Pick<Run, 'status' | 'stop_reason'>,
  turns: Message[],
): Promise<boolean | null> {
  const { status, stop_reason } = run;
  if (!approvals.length) return null;
  if (status !== 'completed' || !stop_reason) return false;
  return (await Promise.all(approvals.map(({ ended }) => ended(stop_reason, turns)))).includes(true);
}

/** The finished turns of the team's own agents and nested teams. */
export function ownTurns({ participants }: Team, messages: Message[]): Message[] {
  const names = new Set(participants.map(({ name }) => name));
  return messages.filter(
    ({ role, author, path, interrupted }) => role === 'agent' && !path.length && !interrupted && names.has(author),
  );
}

export function revisionsIn(turns: Message[]): number {
  return Math.max(1, ...Object.values(tally(turns.map(({ author }) => author)))) - 1;
}

function branchesOf(spec: ConditionSpec | undefined): Branch[] {
  if (spec === undefined) return [];
  const condition = spelledOut(spec);
  return condition.type === 'any' ? condition.conditions.flatMap(branchesOf) : [condition as Branch];
}

/** Whether it cannot be met merely by going on for long enough. */
function needsVerdict(spec: ConditionSpec): boolean {
  const condition = spelledOut(spec);
  if (!('conditions' in condition)) return !isLimit(condition) && condition.type !== 'speaker';
  return condition.conditions[condition.type === 'any' ? 'every' : 'some'](needsVerdict);
}

/** Conditions that read the same, such as one keyword from two critics, are one verdict. */
function conditionVerdicts(termination: ConditionSpec | undefined): (Verdict | undefined)[] {
  const branches = branchesOf(termination);
  const distinct = new Map(branches.filter(needsVerdict).map((branch) => [describeCondition(branch), branch]));
  return [...distinct].map(([when, branch]) => {
    const { type } = branch;
    const rivals = branches.filter((other) => other.type === type);
    if (rivals.length === 1) return { when, ended: (stop) => stop.type === type };
    const twins = rivals.filter((other) => describeCondition(other) === when);
    if (rivals.every(showsInTurns)) {
      const ended: Verdict['ended'] = async (stop, turns) => {
        const first = stop.type === type && (await firstMet(rivals, turns));
        return twins.some((twin) => twin === first);
      };
      return { when, ended };
    }
    // A run does not show what a judge or a webhook answered. Only the words of its stop reason tell these apart.
    return twins.length === 1 ? { when, ended: (stop) => stop.detail === reasonFor(branch).detail } : undefined;
  });
}

/** Whether the turns alone settle it, with no call and no count of the run's. */
function showsInTurns(branch: Branch): boolean {
  return leavesOf(branch).every(({ leaf }) => !isSlow(leaf) && !isLimit(leaf));
}

/** Tests the turns again, in the order in which the run did. These conditions never look at the chat. */
async function firstMet(branches: Branch[], turns: Message[]): Promise<Branch | undefined> {
  const met: string[] = [];
  for (const turn of turns) {
    for (const [index, branch] of branches.entries()) {
      if (await testCondition(branch, turn, {} as Chat, { id: `${index}`, met })) return branch;
    }
  }
  return undefined;
}

interface Loop {
  /** The conditional edges that lead out of it. */
  exits: Edge[];
  /** A limit on one of its edges can end it too. */
  limited: boolean;
}

/** The outermost loops that a condition leads out of. */
function loopsOf(team: Team): Loop[] {
  const { selection } = team;
  if (selection?.type !== 'graph') return [];
  const all = [...new Set(shapeOf(selection, team).closing.values())];
  const isInner = (nodes: Set<string>): boolean =>
    all.some((other) => other.size > nodes.size && [...nodes].every((node) => other.has(node)));
  return all
    .filter((nodes) => !isInner(nodes))
    .flatMap((nodes) => {
      const own = selection.edges?.filter(({ from }) => nodes.has(from)) ?? [];
      const exits = own.filter(({ to, when, otherwise }) => !nodes.has(to) && (when || otherwise));
      const limited = own.some(({ when }) => leavesOf(when).some(({ leaf }) => isLimit(leaf)));
      return exits.length ? { exits, limited } : [];
    });
}

/** A finished graph does not say which edges it took, so that is approval only if each loop has one way out. */
function loopVerdict(loops: Loop[]): Verdict | undefined {
  const ways = loops.map(({ exits }) => [...new Set(exits.flatMap(waysThrough))]);
  if (loops.some(({ limited }) => limited) || ways.some(({ length }) => length > 1)) return undefined;
  const reviewers = new Set(loops.flatMap(({ exits }) => exits.map(({ from }) => from)));
  return {
    when: `the graph finishes, after ${ways.flat().join(' and ')}`,
    ended: ({ type }, turns) => type === 'finished' && turns.some(({ author }) => reviewers.has(author)),
  };
}

function waysThrough({ from, when }: Edge): string[] {
  if (!when) return [`${from} does not send the work back`];
  return branchesOf(when).map((branch) => `${describeCondition(branch)} (${from})`);
}
