// What the wide measure times. With two nodes, a session is made and followed on one, and posted to on the other.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { buffer, text as readText } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { addedText, call, readEvents, send, times } from '../http.ts';
import { AGENTS, withChat } from '../model.ts';
import { sized } from '../options.ts';
import { makePdf, words } from '../prose.ts';
import { environment, newFolder, newSession, PLENUM_CLI } from '../servers.ts';
import { PLAYS, type Play } from './teams.ts';

export interface Stage {
  home: string;
  away: string;
  /** 1 for the usual size, or 10. */
  factor: number;
  withCli: boolean;
  time<T>(label: string, work: () => Promise<T>): Promise<T>;
}

type Page = { data: unknown[]; next?: string | null };

/** Checks that what the client was shown has every reply that the model sent. */
function perform(
  { script, say = '', proof = '' }: Omit<Play, 'team'>,
  client: (task: string) => Promise<string>,
): Promise<void> {
  return withChat(script, async ({ task, replies }) => {
    const shown = await client(task + say);
    assert.equal(replies.length, script.turns, `${replies.length} of ${script.turns} replies: ${shown.slice(0, 300)}`);
    const missing = [...replies, proof].find((text) => !shown.includes(text));
    if (missing) throw new Error(`The client did not get "${missing.slice(0, 40)}". Its last: ${shown.slice(-300)}`);
  });
}

async function byRest({ away }: Stage, id: string, content: string, attachments?: string[]): Promise<string> {
  const run = await call<{ status: string }>('POST', `${away}/v1/sessions/${id}/messages`, { content, attachments });
  if (run.status !== 'completed') throw new Error(`The run failed: ${JSON.stringify(run).slice(-500)}`);
  return JSON.stringify(run);
}

async function bySse({ home, away }: Stage, id: string, content: string): Promise<string> {
  const post = `${away}/v1/sessions/${id}/messages`;
  const drafts = new Map<unknown, string>();
  let results = '';
  const stream = await (home === away
    ? send('POST', post, { content, stream: true })
    : send('GET', `${home}/v1/sessions/${id}/events`));
  if (home !== away) await call('POST', post, { content, wait: false });
  await readEvents(stream, (event) => {
    addedText(drafts, event);
    if (event.type === 'tool.returned') results += JSON.stringify(event);
    return event.type === 'run.finished';
  });
  return [...drafts.values(), results].join('\n');
}

async function byCli(team: object, task: string, ...where: string[]): Promise<string> {
  const cwd = newFolder();
  writeFileSync(path.join(cwd, 'team.json'), JSON.stringify(team));
  const args = [PLENUM_CLI, 'run', 'team.json', task, '--json', ...where];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    cwd,
    env: environment(cwd),
    maxBuffer: 2 ** 26,
  })
    // Status 3 says that `max_turns` ended the run, as it is meant to.
    .catch((error) => (error.code === 3 ? error : Promise.reject(error)));
  return stdout;
}

async function throughEach(stage: Stage, play: Play): Promise<void> {
  for (const [label, client] of Object.entries({ REST: byRest, SSE: bySse })) {
    const id = await newSession(stage.home, { team: play.team });
    await stage.time(label, () => perform(play, (task) => client(stage, id, task)));
  }
  if (stage.withCli)
    await stage.time('CLI', () => perform(play, (task) => byCli(play.team, task, '--url', stage.away)));
}

async function countAll(url: string): Promise<number> {
  let page: Page = await call('GET', url);
  let count = page.data.length;
  for (; page.next; count += page.data.length)
    page = await call('GET', `${url}&after=${encodeURIComponent(page.next)}`);
  return count;
}

async function longSession(stage: Stage): Promise<void> {
  const { home, away, factor, time } = stage;
  const messages = Array.from({ length: sized(1000 * factor) }, (_, at) => ({
    ...(at % 4 && { role: 'agent', author: AGENTS[at % AGENTS.length] }),
    content: words(60),
  }));
  const round = { script: { turns: AGENTS.length } };
  const id = await time('import, REST', () => newSession(home, { team: 'round', messages }));
  const session = `${away}/v1/sessions/${id}`;
  await time('replay, SSE', async () => {
    let seen = 0;
    await readEvents(await send('GET', `${session}/events`), ({ message }) => {
      if (message) assert.equal(message.content, messages[seen++]?.content);
      return seen === messages.length;
    });
    assert.equal(seen, messages.length);
  });
  assert.equal(await time('read, REST', () => countAll(`${session}/messages?limit=1000`)), messages.length);
  const fork = await time('fork, REST', () => call<{ id: string }>('POST', `${session}/fork`, {}));
  assert.equal(await countAll(`${home}/v1/sessions/${fork.id}/messages?limit=1000`), messages.length);
  await time('post, REST', () => perform(round, (task) => byRest(stage, id, task)));
  await time('post, SSE', () => perform(round, (task) => bySse(stage, fork.id, task)));
  await time('delete, REST', async () => readText(await send('DELETE', session)));
}

async function listing({ home, away, factor, time }: Stage): Promise<void> {
  const count = sized(200 * factor);
  await times(count, 20, (at) => newSession(home, { team: 'round', title: `Batch ${factor}: ${at}.` }));
  const list = (title: string): string => `${away}/v1/sessions?q=${encodeURIComponent(`Batch ${factor}:${title}`)}`;
  await time('first page, REST', async () => readText(await send('GET', `${away}/v1/sessions`)));
  assert.equal(await time('every page, REST', () => countAll(list(''))), count);
  assert.equal(await time('search, REST', () => countAll(list(' 0.'))), 1);
}

async function upload(url: string, name: string, bytes: Buffer<ArrayBuffer>): Promise<string> {
  const body = new FormData();
  body.set('file', new Blob([bytes]), name);
  const response = await fetch(`${url}/v1/files`, { method: 'POST', body });
  const answer = await response.text();
  assert(response.ok, answer);
  return JSON.parse(answer).id;
}

async function picture(stage: Stage): Promise<void> {
  const { home, away, factor, time } = stage;
  const bytes = randomBytes(sized(2 * factor * 2 ** 20));
  const file = await time('upload, REST', () => upload(home, `picture-${factor}.jpg`, bytes));
  const id = await newSession(home, { team: { participants: [{ name: 'Viewer' }] } });
  let request = '';
  const toolCall = (sent: string): undefined => {
    request = sent;
  };
  await time('a turn that is shown it, REST', () =>
    perform({ script: { turns: 1, toolCall } }, (task) => byRest(stage, id, task, [file])),
  );
  assert(request.includes(bytes.toString('base64')), 'The model was not shown the picture.');
  const stored = await time('download, REST', async () =>
    buffer(await send('GET', `${away}/v1/files/${file}/content`)),
  );
  assert(stored.equals(bytes), 'The picture came back changed.');
  await time('delete, REST', async () => readText(await send('DELETE', `${away}/v1/files/${file}`)));
}

async function document(stage: Stage): Promise<void> {
  const { home, factor, time } = stage;
  const name = `manual-${factor}.pdf`;
  const pdf = makePdf(sized(50 * factor));
  const team = { participants: [{ name: 'Reader', knowledge: [name] }] };
  await time('upload and index, REST', async () => {
    await upload(home, name, pdf);
    await newSession(home, { team });
  });
  let request = '';
  const toolCall = (sent: string): undefined => {
    request = sent;
  };
  await throughEach(
    { ...stage, time: (label, work) => time(`query, ${label}`, work) },
    { team, script: { turns: 1, toolCall }, say: ` ${words(20)}` },
  );
  assert.match(request, /page \d+/, 'The model was shown no passage.');
}

export const STEPS: Record<string, (stage: Stage) => Promise<void>> = {
  ...Object.fromEntries(
    Object.entries(PLAYS).map(([name, play]) => [name, (stage: Stage) => throughEach(stage, play(stage.factor))]),
  ),
  'session of 1,000 messages': longSession,
  'listing 200 sessions': listing,
  'PDF of 50 pages': document,
  'picture of 2 MiB': picture,
};

/** A whole `plenum run --local`, which starts a server of its own. */
export function localRun(): Promise<void> {
  return perform({ script: { turns: 1 } }, (task) => byCli({ participants: [{ name: 'Writer' }] }, task, '--local'));
}
