import { type ChildProcess, type ForkOptions, fork } from 'node:child_process';
import { extname } from 'node:path';

/** `entry` is a module without its ending. The process gets none of the service's secrets: `env` is all that it has. */
export function startProcess(
  entry: URL,
  argument: string,
  options: Required<Pick<ForkOptions, 'env'>> & Pick<ForkOptions, 'detached'>,
): ChildProcess {
  return fork(new URL(entry.href + extname(import.meta.url)), [argument], {
    ...options,
    execArgv: withoutEnvFiles(process.execArgv),
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
}

/** With Node's `--env-file`, the process would read the secrets for itself. The file may be the next argument. */
function withoutEnvFiles(flags: string[]): string[] {
  return flags.filter((flag, at) => !flag.startsWith('--env-file') && !/^--env-file[^=]*$/.test(flags[at - 1] ?? ''));
}
