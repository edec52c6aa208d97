import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { forever } from '../support/endpoint.ts';
import { agent, startPlenum, until } from '../support/plenum.ts';
import { folderWith, plenumCommand, start } from './command.ts';

const SAMPLE = fileURLToPath(new URL('../../docs/cases.example.yaml', import.meta.url));
const says = (name, ...replies) => ({ name, model: { provider: 'replay', delay_ms: 0, replies } });
const review = (verdicts, more) => ({
  participants: [says('Writer', 'One', 'Two', 'Three'), says('Critic', ...verdicts)],
  termination: { type: 'keyword', text: 'APPROVED', from: 'Critic' },
  result: { from: 'Writer' },
  ...more,
});
const graph = (verdicts, edges, more) =>
  review(verdicts, {
    termination: undefined,
    selection: { type: 'graph', edges: [{ from: 'Writer', to: 'Critic' }, ...edges] },
    ...more,
  });
const LOOP = [
  { from: 'Critic', to: 'END', when: 'APPROVED' },
  { from: 'Critic', to: 'Writer', otherwise: true },
];
const solo = (more) => ({ participants: [agent('Writer', more)] });
const REFUSAL = { status: 400, json: { error: { message: 'No such model' } } };

/** The command has no model and no provider's key of its own. */
const argsFor = (plenum, files, more) => ['eval', ...Object.keys(files), '--url', plenum.url, '-n', '1', ...more];
async function evaluate(plenum, files, ...more) {
  const ended = await plenumCommand(argsFor(plenum, files, ['--json', ...more]), { cwd: folderWith(files) });
  return { ...ended, ...(ended.stdout && JSON.parse(ended.stdout)) };
}
const statuses = async (plenum) => (await plenum.get('/v1/sessions')).data.map(({ status }) => status);

test('the sample cases, on a temporary server, give a table and miss the threshold', async () => {
  const cwd = folderWith({ 'quick.json': review(['APPROVED']) });
  const args = ['eval', 'demo', 'quick.json', SAMPLE, '-n', '2', '-c', '12', '--threshold', '60%'];
  const { status, stdout, stderr } = await plenumCommand(args, { cwd });
  expect(stdout).toMatch(/^ +demo +quick\.json\nRuns +6 +6\nPassed +4 \(66%\) +2 \(33%\)\nApproved +6 \(100%\) +6 /);
  expect(stdout).toMatch(/^Revisions per run +1\.0 +0\.0\nTurns per run +4\.0 +2\.0$/m);
  expect(stdout).toContain('2× demo, line 8 (bakery): expect: The result lacks "bread".');
  expect({ status, stderr }).toEqual({ status: 3, stderr: 'quick.json is below the threshold: 2 of 6 runs passed.\n' });
});

test('approval and revisions, for each way in which a run can end', async () => {
  const plenum = await startPlenum();
  plenum.endpoint.script('Broken', REFUSAL);
  const limit = { type: 'max_messages', count: 4 };
  const judge = { type: 'judge', from: 'Critic', prompt: 'Done?', model: says('', 'no', 'yes').model };
  const nos = ['No', 'Still no', 'Never'];
  const withCritic = (critic) => review(nos, { participants: [says('Writer', 'One'), critic] });
  const nested = { name: 'Writer', type: 'team', team: review(['No', 'APPROVED']) };
  const published = [...review(['REDO', 'Fine']).participants, says('Printer', 'Printed')];
  const sendBack = [
    { from: 'Critic', to: 'Writer', when: 'REDO' },
    { from: 'Critic', to: 'Printer', otherwise: true },
  ];
  // The team, then: approved, revisions, turns, stop reason, failure.
  const table = {
    keyword: [review(['No', 'Still no', 'APPROVED']), true, 2, 6, 'keyword', undefined],
    judge: [review(nos, { termination: judge }), true, 1, 4, 'judge', undefined],
    all: [
      review(['APPROVED'], { termination: { type: 'all', conditions: ['APPROVED', limit] } }),
      true,
      1,
      3,
      'all',
      undefined,
    ],
    turns: [review(nos, { max_turns: 4 }), false, 1, 4, 'max_turns', 'not_approved'],
    messages: [
      review(nos, { termination: { type: 'any', conditions: ['APPROVED', limit] } }),
      false,
      1,
      3,
      'max_messages',
      'not_approved',
    ],
    fails: [withCritic(agent('Critic', { model: 'Broken' })), false, 0, 1, 'error', 'error'],
    waits: [withCritic({ name: 'Critic', type: 'human' }), false, 0, 1, 'waiting', 'waiting'],
    nested: [review(nos, { participants: [nested, says('Critic', 'APPROVED')] }), true, 0, 2, 'keyword', undefined],
    loop: [graph(['No', 'APPROVED'], LOOP), true, 1, 4, 'finished', undefined],
    sendBack: [
      graph(nos, sendBack, { participants: published, result: { from: 'Printer' } }),
      true,
      1,
      5,
      'finished',
      undefined,
    ],
    endlessLoop: [graph(nos, LOOP, { max_turns: 4 }), false, 1, 4, 'max_turns', 'not_approved'],
    limitedLoop: [graph(nos, [...LOOP, { from: 'Critic', to: 'END', when: limit }]), null, 1, 4, 'finished', undefined],
    twoWaysOut: [
      graph(['REJECTED'], [...LOOP, { from: 'Critic', to: 'END', when: 'REJECTED' }]),
      null,
      0,
      2,
      'finished',
      undefined,
    ],
    pipeline: [graph(nos, []), null, null, 2, 'finished', undefined],
    noReview: [review(nos, { termination: undefined, max_turns: 3 }), null, null, 3, 'max_turns', 'incomplete'],
  };
  const files = Object.fromEntries(Object.entries(table).map(([name, [team]]) => [`${name}.json`, team]));
  const { runs, status } = await evaluate(plenum, { ...files, 'cases.txt': 'Go' });

  expect(
    runs.map((run) => [run.team, run.approved, run.revisions, run.turns, run.stop_reason, run.failure?.type]),
  ).toEqual(Object.entries(table).map(([name, [, ...rest]]) => [`${name}.json`, ...rest]));
  expect(status).toBe(1);
  expect(await statuses(plenum)).toEqual(runs.map(() => 'idle'));
});

test('of two verdicts, it must be told which one approves', async () => {
  const plenum = await startPlenum();
  const termination = { type: 'any', conditions: ['APPROVED', 'NOT APPROVED'] };
  const files = {
    'yes.json': review(['APPROVED'], { termination }),
    'no.json': review(['NOT APPROVED'], { termination }),
    'cases.txt': 'Go',
  };
  for (const unclear of [[], ['--approval', 'APPROVED']])
    expect(await evaluate(plenum, files, ...unclear)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--approval'),
    });
  const { teams } = await evaluate(plenum, files, '--approval', '"APPROVED"');
  expect(teams.map((team) => team.approval_rate)).toEqual([1, 0]);
});

test('two judges are told apart by their verdicts', async () => {
  const plenum = await startPlenum();
  const judged = (answer) => {
    const judge = (verdict) => ({ type: 'judge', prompt: 'Well?', verdict, model: says('', answer).model });
    return review(['Hm'], { termination: { type: 'any', conditions: [judge('good'), judge('hopeless')] } });
  };
  const files = { 'good.json': judged('good'), 'hopeless.json': judged('hopeless'), 'cases.txt': 'Go' };
  const { runs } = await evaluate(plenum, files, '--approval', 'good');
  expect(runs.map((run) => `${run.stop_reason} ${run.approved}`)).toEqual(['judge true', 'judge false']);
});

test('a column is as wide as a terminal draws its heading', async () => {
  const name = '（cafe\u0301）チーム.json';
  const cwd = folderWith({ [name]: review(['APPROVED']), 'cases.txt': 'Go' });
  const [heading, runs] = (await plenumCommand(['eval', name, 'cases.txt', '-n', '1'], { cwd })).stdout.split('\n');
  expect(runs.length - heading.indexOf(name)).toBe(19);
});

test("the server's judge grades by the rubric, and only a readable yes is a pass", async () => {
  const models = { Writer: { input: 1000, output: 2000 } };
  const plenum = await startPlenum({ config: { prices: models } });
  plenum.endpoint.script('Writer', 'An answer');
  const grades = {
    good: '{"reason": "It fits", "pass": true}',
    bad: '{"reason": "Too long\\u001b[2J", "pass": false}',
    rambling: 'PASS. Yes, true.',
    mistyped: '{"reason": "", "pass": "false"}',
    down: REFUSAL,
  };
  const judge = plenum.endpoint.script('grader', ({ text }) => grades[/rubric-(\w+)/.exec(text)[1]]);
  const cases = [
    ...Object.keys(grades).map((name) => ({ task: 'Go', rubric: `rubric-${name}` })),
    { task: 'Go', rubric: 'rubric-unneeded', expect: 'absent' },
  ];
  const files = { 'team.json': solo(), 'cases.json': cases };
  const { runs, teams, status } = await evaluate(plenum, files, '--judge-model', 'grader');

  expect(runs.map(({ failure }) => failure?.type)).toEqual([
    undefined,
    'rubric',
    'judge_error',
    'judge_error',
    'judge_error',
    'expect',
  ]);
  expect(status).toBe(1);
  expect(judge.requests[0].text).toContain('An answer');
  expect(judge.requests.filter(({ text }) => text.includes('unneeded'))).toEqual([]);
  expect(teams).toMatchObject([
    {
      passed: 1,
      per_run: { tokens: 55, cost: 0.06 },
      usage: { model_calls: 6 },
      judge_usage: { model_calls: judge.requests.length, cost: null },
    },
  ]);
  const shown = await plenumCommand(argsFor(plenum, files, ['--judge-model', 'grader']), { cwd: folderWith(files) });
  expect(shown.stdout).toContain('Too long\\u001b[2J');
});

test.each([
  ['a judge with no model', [{ task: 'Go', rubric: 'Short', variables: { city: 'Lyon' } }], '--judge-model'],
  ['a later case that lacks a variable', '- { task: Go, variables: { city: Lyon } }\n- Go', 'case on line 2'],
  [
    'a null after a zero',
    '- { task: Go, variables: { city: 0 } }\n- { task: Go, variables: { city: } }',
    'case on line 2',
  ],
  ['a faulty case', '- Go\n- { task: Go, expects: x }', 'cases.yaml: line 2, expects'],
])('%s is found before any model is called', async (_, cases, why) => {
  const plenum = await startPlenum();
  const writer = plenum.endpoint.script('Writer', 'Done');
  const ended = await evaluate(plenum, { 'team.json': solo({ instructions: '{{vars.city}}' }), 'cases.yaml': cases });
  expect(ended).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(why) });
  expect([writer.requests, await statuses(plenum)]).toEqual([[], []]);
});

test("a threshold that is just reached passes, and a case's variables outrank --var", async () => {
  const plenum = await startPlenum();
  plenum.endpoint.script('Writer', ({ text }) => /City (\w+)/.exec(text)[1]);
  const cases = '{"task": "Go", "expect": "Lyon"}\n{"task": "Go", "expect": "Lyon", "variables": {"city": "Oslo"}}';
  const files = { 'team.json': solo({ instructions: 'City {{vars.city}}' }), 'cases.jsonl': cases };
  const { status, runs } = await evaluate(plenum, files, '--var', 'city=Lyon', '--threshold', '0.5');
  expect([status, ...runs.map(({ result }) => result)]).toEqual([0, 'Lyon', 'Oslo']);
});

test.each([
  [['demo'], 'and then the cases file'],
  [['demo', 'demo', SAMPLE], 'each team once'],
  [['demo', SAMPLE, '--as', 'Writer'], 'is an agent'],
  [['demo', SAMPLE, '--threshold', '80'], '80% or 0.8'],
  [['demo', SAMPLE, '-n', '999999999999'], 'may have 100000'],
])('%j is bad usage', async (args, why) => {
  expect(await plenumCommand(['eval', ...args])).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(why),
  });
});

test('Ctrl-C cancels the runs under way, which are as many as --concurrency, and reports the rest', async () => {
  const plenum = await startPlenum();
  const writer = plenum.endpoint.script('Writer', (_, call) => (call > 1 ? { hold: forever } : 'Done'));
  const files = { 'team.json': solo(), 'cases.txt': 'Go\n'.repeat(9) };
  const command = start(argsFor(plenum, files, ['-c', '3', '--json', '--threshold', '1']), { cwd: folderWith(files) });
  await until(() => writer.requests.length === 4);
  command.child.kill('SIGINT');
  const { status, stdout, stderr } = await command.ended;
  expect({ status, stderr }).toEqual({ status: 130, stderr: 'Stopped early: the report covers 1 of 9 runs.\n' });
  expect(JSON.parse(stdout)).toMatchObject({ planned: 9, runs: [{ result: 'Done' }] });
  expect(await statuses(plenum)).toEqual(['idle', 'idle', 'idle', 'idle']);
});

test('when the server turns it away midway, it reports what was done and meets no threshold', async () => {
  const plenum = await startPlenum();
  await plenum.put('/v1/teams/solo', solo());
  plenum.endpoint.script('Writer', () => plenum.delete('/v1/teams/solo').then(() => 'Done'));
  const args = ['eval', 'solo', 'cases.txt', '--url', plenum.url, '-c', '1', '--threshold', '10%'];
  const { status, stdout, stderr } = await plenumCommand(args, { cwd: folderWith({ 'cases.txt': 'Go' }) });
  expect(status).not.toBe(0);
  expect(stdout).toMatch(/^Runs +1$/m);
  expect(stderr).toMatch(/covers 1 of 3 runs.*"solo"/s);
});

test('a terminal gets a progress bar on standard error, and the output stays JSON', async () => {
  const cwd = folderWith({ 'team.json': review(['APPROVED']), 'cases.txt': 'Go' });
  const relay = 'import pty, sys; pty.spawn(["sh", "-c", "stty cols 80; \\"$@\\" >out; cat out", "sh", *sys.argv[1:]])';
  const options = { cwd, env: { TERM: 'xterm', NO_COLOR: '1' }, through: ['python3', '-c', relay] };
  const { stdout } = await start(['eval', 'team.json', 'cases.txt', '--json'], options).ended;
  const drawn = stdout.split('\r\x1b[K');
  expect(JSON.parse(drawn.pop()).runs).toHaveLength(3);
  expect(drawn).toEqual(['░░░░░░░░░░░░ 0/3', '████░░░░░░░░ 1/3', '████████░░░░ 2/3', '████████████ 3/3']);
});
