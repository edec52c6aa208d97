import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parametersOf } from '../../src/cli/import/autogen/signature.ts';
import { convert } from '../../src/cli/import/convert.ts';
import { describeFault } from '../../src/schema/problem.ts';
import { order, startPlenum } from '../support/plenum.ts';
import { folderWith, plenumCommand } from './command.ts';

const INPUTS = fileURLToPath(new URL('import-inputs/', import.meta.url));
const textOf = (name) => readFileSync(`${INPUTS}${name}.json`, 'utf8');

/** `change` edits the file's `config` first. */
async function imported(name, change = () => {}, choice = undefined) {
  const file = JSON.parse(textOf(name));
  change(file.config ?? file);
  const { team, notes } = await convert(file, choice);
  return { team, seats: team.participants, notes: notes.map(describeFault).join('\n') };
}

const condition = (kind, config = {}) => ({ provider: `autogen_agentchat.conditions.${kind}`, config });

describe('the command', () => {
  test('prints a team that passes the check, and its notes apart', async () => {
    const { status, stdout, stderr } = await plenumCommand(['import', `${INPUTS}tools.json`]);
    expect(status).toBe(0);
    expect(stdout + stderr).not.toContain('HUSH');
    expect(stderr).toContain(
      'docs/configuration.md.\n  config.participants[0].config.model_client.config.api_key\n  config.participants[1].',
    );
    const check = await plenumCommand(['check', 'team.yaml'], { cwd: folderWith({ 'team.yaml': stdout }) });
    expect(check).toMatchObject({ status: 0, stderr: '' });
  });

  test('keeps text exact, and sends no control character to the terminal', async () => {
    const instructions = 'a\u001b[2J\u009b2J\r\n  b: #c\n \nand enough after it to be written on several lines';
    const group = { agents: [{ name: 'no', instructions, '\u001b[1m': 1 }] };
    const cwd = folderWith({ 'group.json': `\ufeff${JSON.stringify(group)}\r\n` });
    const { stdout, stderr } = await plenumCommand(['import', 'group.json'], { cwd });
    expect(parse(stdout).participants).toEqual([{ name: 'no', instructions }]);
    expect(stdout + stderr).not.toMatch(/(?!\n)\p{Cc}/u);
  });

  test('prints no team that is too long to be read again', async () => {
    const agents = [...'abcdef'].map((name) => ({ name, instructions: 'word '.repeat(39_000) }));
    const ended = await plenumCommand(['import', 'group.json'], { cwd: folderWith({ 'group.json': { agents } }) });
    expect(ended).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining('its team is longer than') });
  });

  test('does not quote a broken file', async () => {
    const cwd = folderWith({ 'bad.json': '{"api_key": HUSH-1234}' });
    const { status, stdout, stderr } = await plenumCommand(['import', 'bad.json'], { cwd });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain("bad.json: is not JSON (Unexpected token 'H')");
    expect(stderr).not.toContain('HUSH');
  });
});

describe('credentials', () => {
  const names = readdirSync(INPUTS).flatMap((file) => /(.*)\.json$/.exec(file)?.[1] ?? []);
  test.each(names)('none of those in %s is copied', async (name) => {
    expect(textOf(name)).toContain('HUSH');
    expect(JSON.stringify(await imported(name, undefined, name === 'studio-gallery' ? '1' : undefined))).not.toContain(
      'HUSH',
    );
  });

  test.each([
    ['shop.example', '/v2/orders/{id}/line-items.json', 'https://shop.example/v2/orders/{id}/line-items.json'],
    ['shop.example', '/2024-06-01/getOrderByNumber', 'https://shop.example/2024-06-01/getOrderByNumber'],
    ['ann:pw@shop.example', '/find?q={id}&k=abc', 'https://shop.example/find?q={id}'],
    ['shop.example', '/bot123456789:AAbbCC/send', 'https://shop.example/REMOVED/send'],
    ['shop.example', '/h/3f2b8c1e-9d4a-4c7b-8e21-5a6f0d9b7c33', 'https://shop.example/h/REMOVED'],
  ])('an HTTP tool at %s%s', async (host, path, url) => {
    const { seats } = await imported('tools', ({ participants }) =>
      Object.assign(participants[0].config.workbench[0].config.tools[1].config, { host, path }),
    );
    expect(seats[0].tools[1].url).toBe(url);
  });

  test('a key with half a character is no crash, and hundreds of keys are refused', async () => {
    const agents = [{ name: 'a' }];
    expect((await convert({ agents, api_key: 'abcdefghijkl\ud800' })).team.participants).toEqual(agents);
    const spares = Array.from({ length: 201 }, (_, at) => ({ api_key: `spare-key-${at}` }));
    await expect(convert({ agents, spares })).rejects.toThrow('may hold 200 different credentials at most');
  });

  test('keys in a prompt are hidden, but not a mask or a stand-in word', async () => {
    const { seats, notes } = await imported('round-robin', ({ participants: [writer, critic] }) => {
      writer.config.model_client.config.api_key = '**********';
      critic.config.model_client.config.api_key = 'placeholder';
      writer.config.system_message = `********** placeholder sk-${'a1'.repeat(12)} db://u:pw@h/?api_key=abcdefgh`;
    });
    expect(seats[0].instructions).toBe('********** placeholder [secret] db://u:[secret]@h/?api_key=[secret]');
    expect(notes).toContain('participants[0].instructions: A credential is replaced');
  });
});

describe('AutoGen', () => {
  test('a round robin, whole', async () => {
    const { team } = await imported('round-robin');
    expect(team).toEqual({
      name: 'Slogans',
      description: 'Writes slogans',
      model: 'gpt-4o',
      participants: [
        {
          name: 'writer',
          description: 'The writer of the team',
          instructions: 'Write a slogan.\nKeep {braces}, {"a": {"b": 1}} and {{name}}.',
        },
        {
          name: 'critic',
          description: 'The critic of the team',
          instructions: 'Do the work of the critic.',
          context: { last: 4 },
        },
      ],
      selection: { type: 'round_robin' },
      termination: {
        type: 'any',
        conditions: [
          { type: 'keyword', text: 'APPROVE', match: 'contains' },
          { type: 'max_messages', count: 30 },
          { type: 'timeout', seconds: 90 },
        ],
      },
      max_turns: 30,
      mentions: false,
    });
  });

  test('unknown fields and classes are listed by path', async () => {
    const { seats, notes } = await imported('round-robin', (config) => {
      Object.assign(config, { mood: 'calm', nothing: null });
      config.participants[0].config.model_client.config.parallel_tool_calls = false;
      config.participants[0].component_version = 3;
      config.participants[1].provider = 'mine.Critic';
      config.participants[1].config.model_context.config.extra = { deep: 1 };
    });
    expect(seats[1].instructions).toBe('Do the work of the critic.');
    for (const line of [
      'config.mood: Left out',
      'config.participants[0].config.model_client.config.parallel_tool_calls: Left out',
      'config.participants[0].component_version: The version is above 2',
      'config.participants[1]: Plenum has no "Critic"',
      'config.participants[1].config.model_context.config.extra: Left out',
    ])
      expect(notes).toContain(line);
    expect(notes).not.toContain('nothing');
  });

  test("a model at its own address is not given to OpenAI's provider", async () => {
    const { seats } = await imported('round-robin', ({ participants }) => {
      participants[0].config.model_client.config.base_url = 'http://models.example/v1';
    });
    expect(seats.map(({ model }) => model.provider)).toEqual(['custom', 'openai']);
  });

  test('a selector, with several providers and a person', async () => {
    const { team, seats } = await imported('selector');
    expect(team.selection).toEqual({
      type: 'selector',
      model: { provider: 'openai', name: 'gpt-4o', temperature: 0 },
      prompt: 'Cast:\n{{participants}}\nSo far:\n{{history}}\nPick from {{candidates}}, as {"next": "name"}.',
      allow_repeat: true,
      allow_end: false,
      context: { max_tokens: 3000 },
    });
    expect(seats).toMatchObject([
      { model: { provider: 'azure', name: 'chat' }, context: { last: 6 } },
      { model: { provider: 'anthropic', max_tokens: 4096 } },
      { model: { provider: 'ollama', max_tokens: 99 }, output_schema: { required: ['score', 'fit'] } },
      { name: 'the_user', type: 'human' },
    ]);
    expect(team.termination.conditions).toEqual([
      {
        type: 'all',
        conditions: [
          { type: 'speaker', from: ['judge'] },
          { type: 'token_usage', total: 900 },
        ],
      },
      { type: 'keyword', text: 'BOOKED', match: 'contains', from: ['guide', 'cook', 'judge', 'the_user'] },
      { type: 'max_messages', count: 9 },
    ]);
  });

  test.each([
    ['{{history}} {{{{x}}}}', '{history} { {x}}'],
    ['{{"a": {{"b": 1}}}} {history}', '{"a": {"b": 1}} {{history}}'],
    ['{{{history}}}', '{{{history}}}'],
  ])('the selector prompt %s', async (selector_prompt, prompt) => {
    const { team } = await imported('selector', (config) => Object.assign(config, { selector_prompt }));
    expect(team.selection.prompt).toBe(prompt);
  });

  test('a long selector prompt keeps its braces, and one with no history gets a note', async () => {
    const filler = 'x'.repeat(997);
    const { team, notes } = await imported('selector', (config) => {
      config.selector_prompt = `${filler}{{a}} {roles}`;
    });
    expect(team.selection.prompt).toBe(`${filler}{a} {{participants}}`);
    expect(notes).toContain('config.selector_prompt: It has no {history}');
    expect((await imported('selector')).notes).not.toContain('It has no {history}');
  });

  test("a negative number as Studio saves it, and Ollama's lack of a limit", async () => {
    const { seats } = await imported('selector', ({ participants }) => {
      participants[0].config.model_client.config.presence_penalty = '-0.5';
      participants[2].config.model_client.config.options.num_predict = -1;
    });
    expect(seats[0].model.presence_penalty).toBe(-0.5);
    expect(seats[2].model).not.toHaveProperty('max_tokens');
  });

  test("an executor's sources go by their new names", async () => {
    const { seats } = await imported('magentic', ({ participants }) => {
      participants[2].config.sources = [participants[3].config.name];
    });
    expect(seats[2].instructions).toContain(`run only that by ${seats[3].name}.`);
  });

  test("an MCP server's tools are listed once, and too many are refused", async () => {
    const withCopies = (count) =>
      imported('tools', ({ participants }) => {
        const { tools } = participants[0].config.workbench[0].config;
        tools.push(...Array(count).fill(tools[5]));
      });
    expect((await withCopies(2)).seats[0].tools.at(-1).only).toEqual(['read', 'write']);
    await expect(withCopies(1000)).rejects.toThrow('config.participants[0].config: may have 1000 tools at most');
  });

  test("a team's number outranks another's label", async () => {
    const relabel = ({ components }) => Object.assign(components.teams[0], { label: '2' });
    expect((await imported('studio-gallery', relabel, '2')).team.name).toBe('Small talk');
  });

  test('an `and` with a part that cannot be met does not become easier to meet', async () => {
    const conditions = [condition('MaxMessageTermination', { max_messages: 2 }), condition('ExternalTermination')];
    const { team } = await imported('round-robin', (config) => {
      config.termination_condition = condition('AndTerminationCondition', { conditions });
    });
    expect(team.termination).toBeUndefined();
    expect(team.max_turns).toBe(20);
  });

  test('a swarm hands off to the user, and goes on from their answer', async () => {
    const { team, seats } = await imported('swarm');
    expect(seats[0].handoffs).toEqual([{ to: 'billing', when: 'The subject is money.' }, 'the_user']);
    const plenum = await startPlenum();
    const calls = ['transfer_to_billing', 'transfer_to_the_user'].map((tool) => ({ call: [[tool]] }));
    plenum.endpoint.script('gpt-4o', [...calls, 'Refunded.']);
    const session = await plenum.session(team);
    const runs = [await session.say('A refund, please'), await session.say('Order 7')];
    expect(runs.map((run) => `${order(run)}: ${run.stop_reason.type}`)).toEqual([
      'triage billing: handoff',
      'billing: finished',
    ]);
  });

  test('handoffs outside a swarm go, with the condition that waits for one', async () => {
    const { team, notes } = await imported('round-robin', (config) => {
      config.participants[0].config.handoffs = ['user'];
      config.termination_condition = condition('HandoffTermination', { target: 'user' });
    });
    expect(team.termination).toBeUndefined();
    expect(notes).toContain('config.participants[0].config.handoffs: Left out');
  });

  test('a graph', async () => {
    const { team, seats } = await imported('graph');
    const lines = team.selection.edges.map(
      ({ from, to, when, otherwise }) => `${from}>${to}${otherwise ? '?' : when ? `:${when.text}` : ''}`,
    );
    expect(lines.join(' ')).toBe(
      'plan>prices plan>reviews prices>draft reviews>draft draft>check check>send:PASS check>draft:REDO check>END?',
    );
    expect(team.selection.join).toBeUndefined();
    expect(seats[5].context).toEqual({ from: ['draft'] });
  });

  test('a graph with a race, a lost function and a node out of reach', async () => {
    const { team, seats, notes } = await imported('graph', ({ graph }) => {
      graph.default_start_node = 'prices';
      graph.nodes.prices.edges.push({ target: 'reviews' });
      for (const { edges } of [graph.nodes.prices, graph.nodes.reviews]) edges[0].activation_condition = 'any';
      delete graph.nodes.check.edges[1].condition;
    });
    expect(seats.map(({ name }) => name)).not.toContain('plan');
    expect(team.selection.join).toEqual({ draft: 'any' });
    expect(team.selection.edges).toContainEqual({ from: 'check', to: 'draft', otherwise: true });
    expect(notes).toContain('config.graph.nodes.check.edges[1]: Its condition was a function');
  });

  test('Magentic-One', async () => {
    const { team, seats, notes } = await imported('magentic');
    expect(team.selection).toEqual({ type: 'magentic', max_stalls: 2, max_replans: 10 });
    expect(seats.map(({ name, tools = [] }) => [name, ...tools].join(' '))).toEqual([
      'web browser',
      'reader files',
      'runner code_interpreter terminal',
      'the_orchestrator',
    ]);
    expect(notes).toContain('config.final_answer_prompt: Left out');
  });

  test('nested teams', async () => {
    const { seats } = await imported('nested');
    expect(seats).toMatchObject([
      { name: 'desk', type: 'team', team: { result: { instructions: 'Read the talk.\n\nGive the story.' } } },
      { name: 'languages', type: 'team', team: { termination: { type: 'speaker', from: ['proofreader'] } } },
    ]);
  });

  test('tools and memory', async () => {
    const { seats } = await imported('tools');
    expect(seats[0]).toMatchObject({
      instructions: expect.stringContaining('- Prices are in euros.'),
      max_tool_rounds: 3,
      tools: [
        { type: 'client', name: 'find_trains' },
        {
          type: 'http',
          method: 'GET',
          url: 'https://api.shop.example/v2/orders/{id}',
          headers: { Accept: 'text/csv' },
        },
        { type: 'http', url: 'https://api.shop.example/hooks/REMOVED' },
        'code_interpreter',
        { type: 'mcp', server: 'mcp', only: ['read', 'write'] },
      ],
    });
    expect(seats[1].tools).toEqual([{ type: 'mcp', server: 'mcp_2' }]);
    expect(seats[1].instructions).toBe('Sign in with [secret] on { {today}}.');
  });

  test.each(['lone-agent', 'studio-team'])('the function of a version 1 agent, in %s', async (name) => {
    const { seats } = await imported(name);
    expect(seats[0].tools[0].parameters).toEqual({
      type: 'object',
      properties: {
        origin: { type: 'string', description: "Where from, e.g. 'Lyon (Part-Dieu)'" },
        stops: { type: 'array', items: { type: 'string' } },
        seat: { type: 'string', enum: ['aisle', 'window'] },
        budget: { anyOf: [{ type: 'number' }, { type: 'null' }] },
        token: { type: 'string' },
      },
      required: ['origin', 'stops'],
    });
  });

  test('a signature with markers and types of its own', () => {
    const code = 'def f(a: Order, /, *, b: int | None = g(1, 2), cancellation_token: T, **rest): pass';
    expect(parametersOf(code)).toEqual({
      type: 'object',
      properties: { a: {}, b: { anyOf: [{ type: 'integer' }, { type: 'null' }] } },
      required: ['a'],
    });
  });

  test('a string that is left open runs to the end of its line', () => {
    expect(Object.keys(parametersOf('def f(a = "x, y\n, b = 1): pass').properties)).toEqual(['a', 'b']);
  });

  test("a gallery's team is chosen by label or number", async () => {
    await expect(imported('studio-gallery')).rejects.toThrow('1 "Travel", 2 "Small talk"');
    for (const choice of ['small TALK', '2']) {
      expect((await imported('studio-gallery', undefined, choice)).team).toMatchObject({
        name: 'Small talk',
        description: 'For small talk',
      });
    }
  });

  test.each([
    [(config) => Object.assign(config, { participants: {} }), 'config.participants: must be a list'],
    [(config) => delete config.participants[1].config.name, 'config.participants[1].config.name: is required'],
    [(config) => Object.assign(config, { max_turns: 'many' }), 'config.max_turns: must be a number'],
    [(config) => Object.assign(config, { max_turns: -1 }), 'as a Plenum team, max_turns: must be more than 0'],
  ])('a faulty file is refused: %#', async (change, message) => {
    await expect(imported('round-robin', change)).rejects.toThrow(message);
  });

  test('what is not a team is refused', async () => {
    const { model_client } = JSON.parse(textOf('lone-agent')).config;
    await expect(convert(model_client)).rejects.toThrow('is not a team or an agent');
    for (const value of [null, [], 'text', { participants: [] }])
      await expect(convert(value)).rejects.toThrow('holds no team');
  });
});

describe('Qwen-Agent', () => {
  test('a group', async () => {
    const { team, notes } = await imported('qwen-group');
    expect(team).toEqual({
      background: '一个读书会',
      participants: [
        { name: '小林', type: 'human', description: '新来的读者' },
        {
          name: 'Old Chen',
          description: 'Has read everything',
          instructions: 'Recommend one book.',
          tools: ['web_search', 'web_fetch'],
        },
        { name: '阿梅', description: '管理书单', knowledge: ['list.pdf'] },
      ],
      selection: { type: 'selector', allow_repeat: true },
      max_turns: 3,
    });
    expect(notes).toContain('agents[1].selected_tools[2]: Left out. Plenum has no "storage"');
  });

  test("GroupChat's arguments", async () => {
    const { team, notes } = await imported('qwen-arguments');
    expect(team).toMatchObject({
      model: { name: 'qwen-max', top_p: 0.8 },
      selection: { type: 'round_robin', start: 'Old Chen' },
    });
    expect(notes).toContain('llm.generate_cfg.max_retries: Left out');
  });

  test('different files with one name stay different', async () => {
    const files = ['sales/notes.pdf', 'legal/notes.pdf', 'sales/notes.pdf', 'notes.txt'];
    const { team } = await convert({ agents: files.map((file, at) => ({ name: `a${at}`, knowledge_files: [file] })) });
    expect(team.participants.flatMap(({ knowledge }) => knowledge)).toEqual([
      'notes.pdf',
      'notes_2.pdf',
      'notes.pdf',
      'notes.txt',
    ]);
  });

  test('too many agents are refused at the first that is too many', async () => {
    const agents = Array.from({ length: 150 }, (_, at) => ({ name: `a${at}` }));
    await expect(convert({ agents })).rejects.toThrow('agents[100].name: a team may have 100 participants at most');
  });

  test('names that Plenum cannot tell apart', async () => {
    const { team } = await convert({ agents: ['a b', 'A_B', 'User', 'the user'].map((name) => ({ name })) });
    expect(team.participants.map(({ name }) => name)).toEqual(['a b', 'A_B_2', 'the_User_2', 'the user']);
  });
});
