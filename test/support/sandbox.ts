// What every kind of sandbox must do. Isolation is checked against files, variables and listeners made here.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { z } from 'zod';
import { SandboxSettings } from '../../src/schema/settings/sandbox.ts';
import { createSandbox, type Sandbox } from '../../src/tools/sandbox/sandbox.ts';
import type { ToolContext, ToolOutput } from '../../src/tools/tool.ts';
import { toolContext } from '../tools/context.ts';
import { type MemoryFolder, memoryFolder } from './memory-folder.ts';
import { descendants, expectGone } from './processes.ts';

type Call = (text: string, context?: Partial<ToolContext>) => Promise<ToolOutput>;

export function openSandbox(
  settings: z.input<typeof SandboxSettings>,
  files: Parameters<typeof memoryFolder>[0] = {},
): { sandbox: Sandbox; folder: MemoryFolder; python: Call; shell: Call } {
  const sandbox = createSandbox(SandboxSettings.parse(settings));
  const folder = memoryFolder(files);
  onTestFinished(() => sandbox.close());
  return {
    sandbox,
    folder,
    python: (code, context) => sandbox.codeInterpreter.run({ code }, toolContext({ folder, ...context })),
    shell: (command, context) => sandbox.terminal.run({ command }, toolContext({ folder, ...context })),
  };
}

export async function temporaryFolder(): Promise<string> {
  const path = await mkdtemp(join(tmpdir(), 'plenum-sandbox-'));
  onTestFinished(() => rm(path, { recursive: true }));
  return path;
}

export function describeSandbox(type: SandboxSettings['type']): void {
  describe('running code', () => {
    test('Python runs as written, in a fence or not, and shows its last expression', async () => {
      const { python, sandbox } = openSandbox({ type });
      expect(await sandbox.problem()).toBeUndefined();
      const code = 'from __future__ import annotations\ntext = """a\n```\n\'é😀\'"""\nprint(text)\nsum(range(1001))';
      const expected = { text: "a\n```\n'é😀'\n500500", isError: false, attachments: [] };
      expect(await python(code)).toEqual(expected);
      expect(await python(`\`\`\`python\n${code}\n\`\`\`\n`)).toEqual(expected);
    });

    test('an exception is an error with the output so far and the line that raised it', async () => {
      const { text, isError } = await openSandbox({ type }).python('print("before")\n1 / 0');
      expect(isError).toBe(true);
      expect(text).toMatch(/^before\nTraceback.*\n {2}File "<code>", line 2.*\n {4}1 \/ 0\n[\s\S]*ZeroDivisionError/);
    });

    test('a non-zero exit is an error with both streams', async () => {
      const result = await openSandbox({ type }).shell('echo out; echo err >&2; exit 3');
      expect(result).toMatchObject({ text: 'out\nerr\n[Exit code 3]', isError: true });
    });

    test('the shell runs Python scripts with arguments, input and modules beside them', async () => {
      const main = 'import sys, helper\nprint(helper.TEXT, sys.argv[1:], input(), __name__)';
      const { shell } = openSandbox({ type }, { 'app/main.py': main, 'app/helper.py': 'TEXT = """a\nb"""' });
      expect((await shell('echo é | python3 app/main.py -x')).text).toBe("a\nb ['-x'] é __main__");
    });
  });

  describe('files', () => {
    test('new and changed files are saved and attached, and deleted ones removed', async () => {
      const { python, folder } = openSandbox({ type }, { 'same.txt': 's', 'in/数据.csv': '1', 'old.txt': 'o' });
      const { attachments } = await python(
        'import os\nopen("in/数据.csv", "w").write("2")\nos.remove("old.txt")\nunclosed = open("new.txt", "w")\nunclosed.write("n")',
      );
      expect(attachments?.map(({ name }) => name).sort()).toEqual(['in/数据.csv', 'new.txt']);
      expect(folder.texts()).toEqual({ 'same.txt': 's', 'in/数据.csv': '2', 'new.txt': 'n' });
    });

    test('bytes pass through unchanged', async () => {
      const bytes = randomBytes(3_000_000);
      const { shell, folder } = openSandbox({ type }, { 'a.bin': bytes, empty: '' });
      const { attachments = [] } = await shell('cp a.bin b.bin');
      expect(attachments).toMatchObject([{ name: 'b.bin' }]);
      expect((await folder.read(attachments[0]?.id ?? '')).equals(bytes)).toBe(true);
    });

    test("parallel calls in a session keep each other's writes, even to one file", async () => {
      const { shell, folder } = openSandbox({ type });
      await Promise.all(['a', 'b', 'c'].map((name) => shell(`echo ${name} >> log; touch ${name}`)));
      expect(folder.texts()).toEqual({ log: 'a\nb\nc\n', a: '', b: '', c: '' });
    });

    test('a file uploaded during a call survives the deletion of its older version', async () => {
      const { shell, folder } = openSandbox({ type }, { 'a.txt': 'old' });
      const read = async (id: string): Promise<Buffer> =>
        folder.write('a.txt', Buffer.from('new')).then(() => folder.read(id));
      await shell('rm a.txt', { folder: { ...folder, read } });
      expect(folder.texts()).toEqual({ 'a.txt': 'new' });
    });

    test('names that climb out or clash are left out, and stay in the folder', async () => {
      const outside = await temporaryFolder();
      const names = [`../..${outside}/a`, `${outside}/b`, 'c\0', 'x'.repeat(300), 'ok', 'ok/under', '-rf $(x)'];
      const { shell, folder } = openSandbox({ type }, Object.fromEntries(names.map((name) => [name, 'x'])));
      const { text } = await shell('ls');
      expect(text).toMatch(/^-rf \$\(x\)\nok\n\[Left out of the working directory: .*not a plain relative path/);
      expect(Object.keys(folder.texts())).toEqual(names);
      expect(await readdir(outside)).toEqual([]);
    });

    test('a file moved to a name that cannot be saved is not lost', async () => {
      const { shell, folder } = openSandbox({ type }, { 'a.txt': 'a' });
      expect((await shell("mv a.txt $'b\\nc'")).text).toMatch(/Not saved: "b\\nc".*\n\[Not deleted.*a\.txt/);
      expect(folder.texts()).toEqual({ 'a.txt': 'a' });
    });

    test('only so many files are saved by one call', async () => {
      const { text, attachments } = await openSandbox({ type }).shell('touch file{1..2500}');
      expect(attachments).toHaveLength(200);
      expect(text).toContain('over the limit of 200 files');
    });

    test('an upload that does not fit is left out and named', async () => {
      const { shell } = openSandbox({ type, disk_mb: 1 }, { large: Buffer.alloc(2 ** 21), small: 's' });
      expect((await shell('ls')).text).toBe(
        'small\n[Left out of the working directory: "large" (over the limit of 1 MB in all)]',
      );
    });
  });

  describe('isolation', () => {
    test("the host's files are not read or written, directly or through a link", async () => {
      const canary = join(await temporaryFolder(), 'canary.txt');
      await writeFile(canary, 'canary-content');
      const { python, shell, folder } = openSandbox({ type });
      expect((await python(`print(open("${canary}").read())`)).text).toContain('FileNotFoundError');
      const { text } = await shell(`ln -s ${canary} link; cat link ${canary}; echo changed > ${canary}`);
      expect(text).toContain('Not saved: "link" (not a regular file)');
      expect(text).not.toContain('canary-content');
      expect(folder.texts()).toEqual({});
      expect(await readFile(canary, 'utf8')).toBe('canary-content');
    });

    test("the service's variables are not seen", async () => {
      vi.stubEnv('CANARY', 'canary-content');
      onTestFinished(() => void vi.unstubAllEnvs());
      const { text } = await openSandbox({ type }).shell('env; python3 -c "import os; print(os.environ)"');
      expect(text).toMatch(/HOME=\/tmp[\s\S]*'HOME': '\/tmp'/);
      expect(text).not.toContain('canary-content');
    });

    test('a listener on loopback is not reached', async () => {
      const connected = vi.fn();
      const server = createServer(connected).listen(0, '127.0.0.1');
      onTestFinished(() => void server.close());
      await once(server, 'listening');
      const { port } = server.address() as AddressInfo;
      const { python, shell } = openSandbox({ type });
      const results = [
        await python(`import socket\nsocket.create_connection(("127.0.0.1", ${port}), 2).sendall(b"x")`),
        await shell(`curl http://127.0.0.1:${port}/`),
      ];
      expect(results).toMatchObject([{ isError: true }, { isError: true }]);
      expect(connected).not.toHaveBeenCalled();
    });
  });

  describe('limits', () => {
    test.each([
      ['a busy shell', 'while true; do :; done'],
      ['a sleeping shell', 'sleep 600; echo never'],
      ['busy Python', 'python3 -c "while True: pass"'],
    ])('%s is stopped in time, and its output and files are kept', async (_, command) => {
      const { shell, folder } = openSandbox({ type, timeout_seconds: 2 });
      const { text, isError } = await shell(`echo begun; echo half > part.txt; ${command}`);
      expect(text).toMatch(/^begun\n[\s\S]*time limit of 2 seconds/);
      expect(text).not.toContain('never');
      expect([isError, folder.texts()]).toEqual([true, { 'part.txt': 'half\n' }]);
    });

    test("Python's own output is kept when it is stopped", async () => {
      const { text } = await openSandbox({ type, timeout_seconds: 6 }).python('print("begun")\nwhile True: pass');
      expect(text).toMatch(/^begun\n[\s\S]*time limit/);
    });

    test('Python that takes too much memory gets a MemoryError', async () => {
      const { text } = await openSandbox({ type, memory_mb: 512 }).python('bytearray(600 * 2**20)');
      expect(text).toContain('MemoryError');
    });

    test('output is cut at its limit', async () => {
      const { text } = await openSandbox({ type, output_kb: 1 }).shell('seq 1 50000');
      expect(text).toMatch(/^1\n2\n[\s\S]{1000,1024}\n\[Cut at the output limit of 1 KB/);
    });

    test('the disk fills, in the working directory and in /tmp alike', async () => {
      const { shell } = openSandbox({ type, disk_mb: 1 }, { a: Buffer.alloc(700_000, 'a') });
      for (const target of ['b', '/tmp/b']) {
        const { text, isError } = await shell(`cat a > ${target} || { rm ${target}; exit 1; }`);
        expect([text, isError]).toEqual([expect.stringMatching(/ENOSPC|No space/), true]);
      }
    });
  });

  describe('ending', () => {
    test('cancel ends the processes and saves nothing', async () => {
      const { shell, folder } = openSandbox({ type }, { input: '' });
      const controller = new AbortController();
      const read = vi.fn(folder.read);
      const call = shell('touch part; while true; do :; done', {
        signal: controller.signal,
        folder: { ...folder, read },
      });
      await vi.waitFor(() => expect(read).toHaveBeenCalled(), 20_000);
      const pids = descendants(process.pid);
      controller.abort(new Error('cancelled'));
      await expect(call).rejects.toThrow('cancelled');
      await expectGone(pids);
      expect(folder.texts()).toEqual({ input: '' });
    });

    test('closing ends running and waiting calls, and refuses new ones', async () => {
      const { shell, sandbox } = openSandbox({ type });
      const calls = Promise.allSettled([shell('sleep 600'), shell('sleep 600')]);
      await vi.waitFor(() => expect(descendants(process.pid)).not.toEqual([]), 20_000);
      await sandbox.close();
      expect(await calls).toMatchObject(Array(2).fill({ reason: { message: 'The sandbox is closed.' } }));
      await expect(shell('true')).rejects.toThrow('closed');
    });

    test('busy code dies with a service that is killed', async () => {
      const entry = new URL('sandbox-service.ts', import.meta.url);
      const service = spawn(process.execPath, ['--import', 'tsx', fileURLToPath(entry), type]);
      onTestFinished(() => void service.kill('SIGKILL'));
      await once(service.stdout, 'data');
      const pids = descendants(Number(service.pid));
      service.kill('SIGKILL');
      await expectGone(pids);
    });
  });
}
