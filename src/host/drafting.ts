// A model writes a team from a description. Whatever is wrong with its draft goes back to it for repair.

import { z } from 'zod';
import { readJson } from '../chat/json.ts';
import type { ModelIo, PromptMessage } from '../models/model.ts';
import type { DraftRequest } from '../schema/drafts.ts';
import { isObject } from '../schema/fields.ts';
import { overlay, REPLAY } from '../schema/model.ts';
import { parse } from '../schema/parse.ts';
import { describeFault, invalid, Problem } from '../schema/problem.ts';
import { TeamSpec } from '../schema/team.ts';
import { addUsage, NO_USAGE, type Usage } from '../schema/usage.ts';
import { readYaml } from '../schema/yaml.ts';
import type { Db } from '../store/tables.ts';
import { recordUsage, type Spend } from '../store/usage.ts';
import { write } from '../store/write.ts';
import type { Teams } from './teams.ts';
import type { Workspace } from './workspaces.ts';

const ATTEMPTS = 4;

// Also ends each message, since the system message's own is thousands of tokens back by then.
const DEMAND = 'Answer with the team as one JSON object, and nothing else.';

const GUIDE = `You design teams for Plenum, which hosts group chats between AI agents and people.
${DEMAND}

- Write names, descriptions and instructions in the language of the request.
- Use few participants. Give each a one-line description, and instructions that say what it does and when it is done.
- Add a participant of type "human" only if a person is to take turns.
- Choose the simplest selection that fits: round_robin for a fixed order, selector for an open discussion, swarm or router for passing a request on, graph for a workflow, magentic for an open task with tools.
- Make sure that a run ends, by a termination keyword that someone is told to write, or by max_turns.
- In a review loop, set result.from to whoever writes the draft.
- Do not invent models, addresses, files, secrets or stored teams. Leave "model" out unless it is already there.`;

/** Bounds that no draft comes near. A breach is sent back for repair anyway. */
const UNSAID = /^(?:(?:min|max)(?:Length|Items|imum)|exclusiveMinimum|pattern|propertyNames|\$schema)$/;

/** Short enough to leave room for a draft and its repair in a small context window. */
function teamSchema(): string {
  return JSON.stringify(z.toJSONSchema(TeamSpec, { io: 'input' }), (key, value: unknown) => {
    if (key === 'Model')
      return { description: "A model's name, or an object with `name`, `provider`, `temperature` or `max_tokens`" };
    return UNSAID.test(key) || (key === 'additionalProperties' && value === false) ? undefined : value;
  });
}

export type Draft = (
  workspace: string,
  request: DraftRequest,
  signal: AbortSignal,
) => Promise<{ team: TeamSpec; usage: Usage }>;

export function createDrafting(db: Db, workspaceOf: (name: string) => Workspace, teams: Teams): Draft {
  return async (workspace, { description, team: before, change, model: spec }, signal) => {
    if (before ? !change && !description : !description) {
      throw invalid([
        {
          path: [before ? 'change' : 'description'],
          message: 'is required: send a `description`, or a `team` and a `change`',
        },
      ]);
    }
    const { models, tools, overBudget } = workspaceOf(workspace);
    const model = overlay({}, spec);
    if (model.provider !== REPLAY) models.endpointOf(model);
    const offered = (await tools.list(signal)).flatMap(({ use, description, available }) =>
      available ? [`- ${JSON.stringify(use)}: ${description}`] : [],
    );
    const system = `${GUIDE}\n\nThe only tools that you may add:\n${[...new Set(offered)].join('\n')}\n\nA team's JSON Schema:\n${teamSchema()}`;
    const wish = [description, change].filter(Boolean).join('\n\n');
    const opening: PromptMessage[] = [
      { role: 'system', content: system },
      {
        role: 'user',
        content: before
          ? `The team as it stands:\n${JSON.stringify(before)}\n\nGive the whole team, with this change:\n${wish}\n\n${DEMAND}`
          : `The team that is wanted:\n${wish}\n\n${DEMAND}`,
      },
    ];

    let messages = opening;
    let usage = NO_USAGE;
    const spends: Spend[] = [];
    const io: ModelIo = {
      signal,
      async beforeAttempt() {
        const over = await overBudget(usage);
        if (over) throw new Problem(429, 'budget', over);
      },
      afterAttempt(attempt) {
        usage = addUsage(usage, attempt.usage);
        spends.push({ ...attempt, workspace, at: Date.now(), team: null, speaker: '#draft' });
      },
      readFile: async () => undefined,
    };
    for (let attempt = 1; ; attempt++) {
      const { text, finishReason } = await models
        .call({ model, messages, ordinal: attempt - 1 }, io)
        .finally(() => write(db, (transaction) => recordUsage(transaction, spends.splice(0))));
      try {
        return { team: await accepted(workspace, text), usage };
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        if (attempt === ATTEMPTS) throw failure(error, finishReason);
        const faults =
          finishReason === 'length'
            ? ['it was cut off, so it must be shorter']
            : (error.faults?.map(describeFault) ?? [error.message]);
        // Only the latest draft goes back, so that the request does not outgrow the context window.
        messages = [
          ...opening,
          { role: 'assistant', content: text.trim() || '(nothing)' },
          {
            role: 'user',
            content: `That team has faults:\n- ${faults.join('\n- ')}\n\nGive the whole team again, corrected. ${DEMAND}`,
          },
        ];
      }
    }
  };

  async function accepted(workspace: string, text: string): Promise<TeamSpec> {
    const value = valueIn(text);
    if (!isObject(value)) throw invalid([{ path: [], message: 'the answer is not a JSON object' }]);
    const spec = parse(TeamSpec, value);
    // A draft may leave its model to whoever runs it.
    const lacks = (await teams.lacks(workspace, await teams.check(workspace, spec))).filter(
      ({ code }) => code !== 'model_not_configured',
    );
    if (lacks.length) throw invalid(lacks);
    return spec;
  }
}

/** YAML will do, and so loose JSON too. But JSON was asked for, so any complaint is about that. */
function valueIn(text: string): unknown {
  const json = readJson(text);
  if (json.complaint === undefined) return json.value;
  try {
    const { value } = readYaml(/```\w*\n(.*?)```/s.exec(text)?.[1] ?? text);
    if (isObject(value) && 'participants' in value) return value;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
  throw invalid([{ path: [], message: json.complaint }]);
}

function failure({ message }: Problem, finishReason: string): Problem {
  const cause = finishReason === 'length' ? 'was cut off; raise `max_tokens`.' : `had these faults: ${message}`;
  return new Problem(502, 'draft_failed', `The model gave no valid team in ${ATTEMPTS} attempts. Its last ${cause}`);
}
