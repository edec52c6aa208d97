// From another framework's file to a valid team, and the list of what did not carry over.
import { checkTeam } from '../../host/teams.ts';
import { LIMITS } from '../../schema/limits.ts';
import { nestsDeeperThan, parse } from '../../schema/parse.ts';
import { describeFault, type Fault, invalid, Problem } from '../../schema/problem.ts';
import { type Team, TeamSpec } from '../../schema/team.ts';
import { chooseTeam } from './autogen/studio.ts';
import { autogenTeam } from './autogen/team.ts';
import { tidyModels } from './models.ts';
import { qwenTeam } from './qwen.ts';
import { scrubbed, secretsIn } from './secrets.ts';
import { Source } from './source.ts';

/** Each is looked for in every text of the team. */
const MOST_SECRETS = 200;
const NO_TEAMS = { find: async () => undefined, names: async () => [] };

/** `choice` picks one of a file's several teams, by label or number. */
export async function convert(value: unknown, choice?: string): Promise<{ team: TeamSpec; notes: Fault[] }> {
  const file = new Source(value);
  if (nestsDeeperThan(LIMITS.bodyDepth, value)) throw file.fault(`is nested more than ${LIMITS.bodyDepth} levels deep`);
  const isQwen = file.has('agents') && !file.has('teams');
  const source = isQwen ? file : chooseTeam(file, choice);
  const secrets = [...new Set(secretsIn(source.value))];
  if (secrets.length > MOST_SECRETS) throw source.fault(`may hold ${MOST_SECRETS} different credentials at most`);
  const hidden: Fault[] = [];
  const team = scrubbed(isQwen ? qwenTeam(source) : autogenTeam(source), secrets, hidden) as Team;
  tidyModels(team);
  return { team: await checked(team), notes: [...source.report(), ...hidden] };
}

async function checked({ name, description, background, model, ...rest }: Team): Promise<TeamSpec> {
  const team = { name, description, background, model, ...rest };
  try {
    await checkTeam(parse(TeamSpec, team), NO_TEAMS);
    return team;
  } catch (error) {
    if (!(error instanceof Problem && error.faults)) throw error;
    throw invalid(error.faults.map((fault) => ({ path: [], message: `as a Plenum team, ${describeFault(fault)}` })));
  }
}
