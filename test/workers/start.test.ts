import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/plenum.ts';

test("a process gets neither its parent's variables, nor its env file, nor its script", async () => {
  const folder = scratchFolder();
  const file = join(folder, 'secrets.env');
  writeFileSync(file, 'FILED_KEY=hunter2');
  writeFileSync(join(folder, 'child.ts'), 'process.send(JSON.stringify(process.env))');
  const script = `if (process.send) process.send('the script again');
    else import('${new URL('../../src/workers/start.ts', import.meta.url)}').then(({ startProcess }) =>
      startProcess(new URL('${pathToFileURL(join(folder, 'child'))}'), '', { env: { GIVEN: 'yes' } })
        .on('message', (text) => console.log(text)))`;
  const flags = ['--env-file', file, `--env-file-if-exists=${file}`, '--import', 'tsx', '-e', script];
  const { stdout } = await promisify(execFile)(process.execPath, flags, { env: { API_KEY: 'hunter2' } });
  expect(stdout).toContain('"GIVEN":"yes"');
  expect(stdout).not.toContain('hunter2');
});
