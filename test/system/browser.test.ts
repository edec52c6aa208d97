import { type ChildProcess, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { JsonObject } from '../../src/schema/fields.ts';
import type { BrowserSettings } from '../../src/schema/settings/browser.ts';
import { type BrowserTool, createBrowser } from '../../src/tools/browser/browser.ts';
import { browserProblem } from '../../src/tools/browser/chromium.ts';
import type { ToolContext } from '../../src/tools/tool.ts';
import { scratchFolder } from '../support/plenum.ts';
import { descendants, expectGone, liveProcesses } from '../support/processes.ts';
import { toolContext } from '../tools/context.ts';
import { type Site, startSite } from '../tools/site.ts';

type Act = (args: JsonObject, context?: Partial<ToolContext>) => Promise<string>;
type Pages = Record<string, string | ((response: ServerResponse) => unknown)>;

// The browser's process inherits these.
process.execArgv.push('--import', new URL('./loopback-only.mjs', import.meta.url).href);

function startPages(pages: Pages): Promise<Site> {
  return startSite(({ url }, response) => {
    const page = pages[url.split('?')[0] ?? ''];
    response.setHeader('content-type', 'text/html; charset=utf-8');
    return typeof page === 'function' ? page(response) : response.writeHead(page ? 200 : 404).end(page ?? 'Not here');
  });
}

/** `act` marks an error result with a leading "ERROR". */
function browse(site: Site, settings: BrowserSettings = {}, warn = () => {}): BrowserTool & { act: Act } {
  const browser = createBrowser({ settings, allowHosts: [site.host] }, warn);
  onTestFinished(browser.close);
  const act: Act = async (args, context) => {
    const { text, isError } = await browser.tool.run(args, toolContext(context));
    return isError ? `ERROR ${text}` : text;
  };
  return { ...browser, act };
}

function refOf(outline: string, label: string): string | undefined {
  return new RegExp(`"${label}".*\\[ref=(\\w+)\\]`).exec(outline)?.[1];
}

describe('an agent', () => {
  test('reads what scripts wrote, fills in a form, follows it and goes back', async () => {
    const site = await startPages({
      '/': `<title>Shop</title><p id="p"></p><script>p.textContent = 'Stock: ' + 6 * 7</script>
        <form action="/found"><select name="size" aria-label="Size"><option>S<option>L</select><input name="q" aria-label="Find"></form>`,
      '/found': `<button onclick="fetch('/price').then(r => r.text()).then(t => this.after(t))">Price</button>`,
      '/price': (response) => setTimeout(() => response.end('It costs 1234'), 500),
    });
    const { act } = browse(site);
    const shop = await act({ action: 'open', url: site.url });
    expect(shop).toMatch(/^Title: Shop\nURL: .*\/\n\n.*Stock: 42/s);
    expect(await act({ action: 'back' })).toBe('ERROR There is no earlier page');
    const form = await act({ action: 'read' });
    await act({ action: 'type', ref: refOf(form, 'Size'), text: 'L' });
    const found = await act({ action: 'type', ref: refOf(form, 'Find'), text: 'gold', submit: true });
    expect(found).toContain('/found?size=L&q=gold');
    expect(await act({ action: 'click', ref: refOf(found, 'Price') })).toContain('It costs 1234');
    expect(await act({ action: 'back' })).toContain('Title: Shop');
  });

  test('scrolls through a long page, which loads more at its end', async () => {
    const rows = Array.from({ length: 400 }, (_, n) => `<p>Row ${n} of the long list</p>`).join('');
    const more = `<script>onscroll = () => { if (scrollY + innerHeight >= document.body.scrollHeight) end.textContent = 'Loaded late' }</script>`;
    const site = await startPages({ '/': `<!doctype html>${rows}<p id="end">...</p>${more}` });
    const { act } = browse(site);
    expect(await act({ action: 'open', url: site.url })).toMatch(/Part 1 of 2.*Row 0 /s);
    expect(await act({ action: 'scroll' })).toMatch(/Part 2 of 2.*Row 399.*Loaded late/s);
    expect(await act({ action: 'scroll', direction: 'up' })).toContain('Part 1 of 2');
    expect(await act({ action: 'read', part: 2 })).toContain('Part 2 of 2');
  });

  test('follows a link into a new tab and back, and uses frames and dialogs', async () => {
    const site = await startPages({
      '/': '<title>Home</title><a href="/tab" target="_blank">More</a>',
      '/tab': '<title>Tab</title><iframe src="/frame"></iframe>',
      '/frame': `<button onclick="if (confirm('Sure?')) this.after('Confirmed')">Go</button>`,
    });
    const { act } = browse(site);
    const tab = await act({ action: 'click', ref: refOf(await act({ action: 'open', url: site.url }), 'More') });
    expect(await act({ action: 'click', ref: refOf(tab, 'Go') })).toMatch(/Title: Tab.*Sure\?.*Confirmed/s);
    expect(await act({ action: 'back' })).toContain('Title: Home');
  });

  test('is told what went wrong', async () => {
    const site = await startPages({
      '/': '<button disabled>Pay</button>',
      '/file': (response) => response.setHeader('content-disposition', 'attachment').end('a'),
    });
    const { act } = browse(site);
    expect(await act({ action: 'read' })).toMatch(/^ERROR No page is open/);
    expect(await act({ action: 'open' })).toBe('ERROR The action "open" needs "url"');
    expect(await act({ action: 'open', url: `${site.url}/gone` })).toContain('HTTP 404');
    expect(await act({ action: 'open', url: `${site.url}/file` })).toMatch(/^ERROR.*is a download/s);
    const page = await act({ action: 'open', url: site.url });
    expect(await act({ action: 'click', ref: refOf(page, 'Pay') })).toContain('cannot be clicked');
    for (const ref of ['e999', 'f9e1', 'e1 >> button'])
      expect(await act({ action: 'click', ref })).toContain('No element has the ref');
  });
});

describe('the address guard', () => {
  test('covers addresses that are opened, redirected to or linked', async () => {
    const other = await startSite();
    const site = await startPages({
      '/': `<a href="${other.url}">Away</a>`,
      '/hop': (response) => response.writeHead(302, { location: other.url }).end(),
    });
    const { act } = browse(site);
    const refused = /^ERROR.*not a public address.*PLENUM_ALLOW_HOSTS/s;
    const aliases = ['localhost', '[::1]'].map((name) => other.url.replace('127.0.0.1', name));
    for (const url of [other.url, other.url.replace('http', 'https'), ...aliases, `${site.url}/hop`]) {
      expect(await act({ action: 'open', url })).toMatch(refused);
    }
    expect(await act({ action: 'click', ref: refOf(await act({ action: 'open', url: site.url }), 'Away') })).toMatch(
      refused,
    );
    expect(await act({ action: 'back' })).toContain('link "Away"');
    expect(other.connections).toBe(0);
  });

  test("covers a page's own requests, sockets, workers and WebRTC", async () => {
    const other = await startSite();
    const udp = createSocket('udp4').bind(0, '127.0.0.1');
    await once(udp, 'listening');
    onTestFinished(() => void udp.close());
    const packets = vi.fn();
    udp.on('message', packets);
    const udpHost = `127.0.0.1:${udp.address().port}`;
    const site = await startPages({
      '/': `<link rel="preconnect" href="${other.url}"><img src="${other.url}/i"><iframe src="${other.url}/f"></iframe>
        <p id="p"></p><script>
        navigator.sendBeacon('${other.url}/b');
        const worker = new Worker(URL.createObjectURL(new Blob(['fetch("${other.url}/w").catch(() => postMessage(0))'])));
        const peer = new RTCPeerConnection({ iceServers: [
          { urls: 'stun:${udpHost}' },
          { urls: ['turn:${udpHost}', 'turn:${other.host}?transport=tcp'], username: 'u', credential: 'c' },
        ] });
        peer.createDataChannel('d');
        Promise.allSettled([
          fetch('${other.url}/x'),
          new WebTransport('https://${udpHost}').ready,
          new Promise((done) => { worker.onmessage = done }),
          new Promise((done) => { new WebSocket('ws://${other.host}').onclose = done }),
          peer.setLocalDescription().then(() => new Promise((done) => setTimeout(done, 1500))),
        ]).then(() => { p.textContent = 'All tried' });
        </script>`,
    });
    const { act } = browse(site);
    expect(await act({ action: 'open', url: site.url })).toContain(`A connection to ${other.host} failed`);
    await vi.waitFor(async () => expect(await act({ action: 'read' })).toContain('All tried'), 20_000);
    expect([other.connections, packets.mock.calls.length]).toEqual([0, 0]);
  });

  test('keeps local files and browser pages closed', async () => {
    const file = pathToFileURL(import.meta.filename).href;
    const site = await startPages({ '/': `<a href="${file}">File</a><iframe src="${file}"></iframe>` });
    const { act } = browse(site);
    for (const url of [file, `view-source:${file}`, 'chrome://version']) {
      expect(await act({ action: 'open', url })).toContain('is not an http:// or https:// address');
    }
    const clicked = await act({ action: 'click', ref: refOf(await act({ action: 'open', url: site.url }), 'File') });
    expect(clicked).toContain(`URL: ${site.url}`);
    expect(clicked).not.toContain('vitest');
  });
});

describe('a context', () => {
  const counter = { '/': `<script>document.write('Visit ' + (localStorage.n = +(localStorage.n ?? 0) + 1))</script>` };

  test('belongs to one session, takes its calls in turn, and can be forgotten', async () => {
    const site = await startPages(counter);
    const { act, forget } = browse(site);
    const visit = async (sessionId: string): Promise<unknown> =>
      (await act({ action: 'open', url: site.url }, { sessionId })).match(/Visit \d/)?.[0];
    expect(await Promise.all(['a', 'a', 'b'].map(visit))).toEqual(['Visit 1', 'Visit 2', 'Visit 1']);
    await forget('a');
    expect(await Promise.all(['a', 'b'].map(visit))).toEqual(['Visit 1', 'Visit 2']);
  });

  test('gives way to another session at the cap, but not while it is busy', async () => {
    const site = await startPages(counter);
    const { act } = browse(site, { max_contexts: 1 });
    const open = { action: 'open', url: site.url };
    const busy = act(open, { sessionId: 'a' });
    await expect(act(open, { sessionId: 'b' })).rejects.toThrow('browser.max_contexts');
    await busy;
    expect(await act(open, { sessionId: 'b' })).toContain('Visit 1');
    expect(await act({ action: 'read' }, { sessionId: 'a' })).toContain('No page is open');
  });

  test.each(['idle', 'cancelled'])('is closed when %s, and the next call starts afresh', async (how) => {
    const cancel = new AbortController();
    const hungUp = vi.fn();
    const site = await startPages({
      ...counter,
      '/live': `<script>fetch('/stream')</script>`,
      '/stream': (response) => {
        response.on('close', hungUp);
        if (how === 'cancelled') cancel.abort(new Error('cancelled'));
      },
    });
    const { act } = browse(site, how === 'idle' ? { idle_seconds: 0.1 } : {});
    const opened = act({ action: 'open', url: `${site.url}/live` }, { signal: cancel.signal });
    expect(await opened.catch((error) => error.message)).toContain(how === 'idle' ? '/live' : 'cancelled');
    await vi.waitFor(() => expect(hungUp).toHaveBeenCalled(), 20_000);
    expect(await act({ action: 'read' })).toContain('No page is open');
    expect(await act({ action: 'open', url: site.url })).toContain('Visit 1');
  });

  test('whose page has frozen is replaced', async () => {
    const site = await startPages({ ...counter, '/frozen': '<script>while (true);</script>' });
    const { act } = browse(site, { timeout_seconds: 5 });
    expect(await act({ action: 'open', url: `${site.url}/frozen` }).catch((error) => error.message)).toContain(
      'did not answer within 5 s',
    );
    expect(await act({ action: 'open', url: site.url })).toContain('Visit 1');
  });
});

describe("the browser's process", () => {
  /** The processes that this one starts from now on. */
  function watchChildren(): ChildProcess[] {
    const children: ChildProcess[] = [];
    const note = (message) => children.push(message.process);
    subscribe('child_process', note);
    onTestFinished(() => void unsubscribe('child_process', note));
    return children;
  }

  /** `/never` is not answered, and `asked` waits for a request for it. */
  async function startSlowSite(): Promise<{ site: Site; asked(): Promise<void> }> {
    const site = await startPages({ '/': 'Hello', '/never': () => {} });
    return {
      site,
      asked: () => vi.waitFor(() => expect(site.requests.map(({ url }) => url)).toContain('/never'), 30_000),
    };
  }

  /** Stands in for the service, in a process group of its own. It opens the site, and reads it again on SIGINT. */
  async function startService(site: Site, env = {}, flags: string[] = []) {
    const script = join(scratchFolder(), 'service.mjs');
    writeFileSync(
      script,
      `import { createBrowser } from '${new URL('../../src/tools/browser/browser.ts', import.meta.url)}';
      const { tool } = createBrowser({ settings: {}, allowHosts: ['${site.host}'] }, () => {});
      const act = (step) => tool.run(step, { sessionId: 'a', signal: new AbortController().signal })
        .then(({ text }) => process.send(text), (error) => process.send(error.message));
      process.on('SIGINT', () => act({ action: 'read' }));
      act({ action: 'open', url: '${site.url}' });`,
    );
    const service = spawn(process.execPath, [...flags, ...process.execArgv, script], {
      env: { ...process.env, ...env },
      detached: true,
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    onTestFinished(() => void service.kill('SIGKILL'));
    expect(String(await once(service, 'message'))).toContain('Hello');
    return service;
  }

  test('starts when a page is opened, and ends with the last window', async () => {
    const { site } = await startSlowSite();
    const children = watchChildren();
    const { act, forget } = browse(site);
    await act({ action: 'read' });
    await forget('a');
    expect(children).toEqual([]);
    for (const sessionId of ['a', 'b']) await act({ action: 'open', url: site.url }, { sessionId });
    await forget('a');
    expect(await act({ action: 'read' }, { sessionId: 'b' })).toContain('Hello');
    expect(children).toHaveLength(1);
    const family = [children[0].pid, ...descendants(children[0].pid)];
    await forget('b');
    await expectGone(family);
  });

  test('serves a call that crosses its news that no window is left', async () => {
    const { site } = await startSlowSite();
    const { act, forget } = browse(site);
    await act({ action: 'open', url: site.url });
    const [, opened] = await Promise.all([forget('session'), act({ action: 'open', url: site.url })]);
    expect(opened).toContain('Hello');
    expect(await act({ action: 'read' })).toContain('Hello');
  });

  test.each(['idle', 'cancelled at once', 'without a working Chromium'])('ends when it is %s', async (how) => {
    const { site } = await startSlowSite();
    const children = watchChildren();
    const settings = { idle: { idle_seconds: 0.1 }, 'without a working Chromium': { executable: process.execPath } }[
      how
    ];
    const cancel = new AbortController();
    const opened = browse(site, settings).act({ action: 'open', url: site.url }, { signal: cancel.signal });
    if (how === 'cancelled at once') cancel.abort();
    const [exit] = await Promise.all([once(children[0], 'exit'), opened.catch(() => {})]);
    expect(exit).toEqual([0, null]);
  });

  test('fails the calls under way if it crashes, takes Chromium with it, and is started anew', async () => {
    const { site, asked } = await startSlowSite();
    const children = watchChildren();
    const warn = vi.fn();
    const { act, forget } = browse(site, {}, warn);
    const calls = [act({ action: 'open', url: `${site.url}/never` }), act({ action: 'read' })];
    await asked();
    const chromium = descendants(children[0].pid);
    children[0].kill('SIGKILL');
    const stopped = /^The browser stopped unexpectedly \(SIGKILL\).*"open"/;
    await Promise.all([...calls.map((call) => expect(call).rejects.toThrow(stopped)), forget('other')]);
    expect(warn).toHaveBeenCalledWith("The browser's process stopped unexpectedly (SIGKILL)");
    await expectGone(chromium);
    expect(await act({ action: 'read' })).toContain('No page is open');
    expect(await act({ action: 'open', url: site.url })).toContain('Hello');
  });

  test.each(['starting', 'loading a page'])('has ended after a shutdown that finds it %s', async (when) => {
    const { site, asked } = await startSlowSite();
    const children = watchChildren();
    const { act, close } = browse(site);
    const open = { action: 'open', url: `${site.url}/never` };
    const failure = act(open).catch((error) => error.message);
    if (when !== 'starting') await asked();
    await close();
    expect(children[0].exitCode ?? children[0].signalCode).not.toBeNull();
    expect(await failure).toBe('Plenum is shutting down');
    await expect(act(open)).rejects.toThrow('Plenum is shutting down');
  });

  test("outlasts a terminal's Ctrl-C, and leaves nothing behind when the service is killed", async () => {
    const { site } = await startSlowSite();
    const TMPDIR = scratchFolder();
    const profiles = () => readdirSync(TMPDIR).filter((name) => name.startsWith('playwright'));
    const service = await startService(site, { TMPDIR });
    process.kill(-service.pid, 'SIGINT');
    expect(String(await once(service, 'message'))).toContain('Hello');
    expect(profiles()).not.toEqual([]);
    const family = descendants(service.pid);
    service.kill('SIGKILL');
    await expectGone(family);
    expect(profiles()).toEqual([]);
  });

  test.runIf(process.platform === 'linux')("gets none of the service's secrets", async () => {
    const { site } = await startSlowSite();
    const file = join(scratchFolder(), 'secrets.env');
    writeFileSync(file, 'FILED_KEY=hunter2');
    const service = await startService(site, { API_KEY: 'hunter2' }, ['--env-file', file, `--env-file=${file}`]);
    const startOf = (pid) => ['cmdline', 'environ'].map((part) => readFileSync(`/proc/${pid}/${part}`, 'utf8')).join();
    const children = liveProcesses().filter(({ parent }) => parent === service.pid);
    const driver = children.map(({ pid }) => startOf(pid)).find((start) => start.includes('browser-process'));
    expect(driver).toContain('PATH=');
    expect(driver).not.toMatch(/hunter2|secrets\.env/);
  });
});

test('a missing or broken Chromium gets an error that says what to do', async () => {
  expect(browserProblem({})).toBeUndefined();
  expect(browserProblem({ executable: '/no/chromium' })).toContain('browser.executable');
  const site = await startSite();
  const warn = vi.fn();
  const { act } = browse(site, { executable: process.execPath }, warn);
  await expect(act({ action: 'open', url: site.url })).rejects.toThrow('could not start');
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('Chromium could not start: '));
  vi.stubEnv('PATH', '');
  onTestFinished(() => void vi.unstubAllEnvs());
  if (process.platform === 'linux') expect(browserProblem({})).toContain('apt-get install chromium');
});
