import { type ChildProcess, type ForkOptions, fork } from 'node:child_process';
import { extname } from 'node:path';

/** With these flags of Node's, the process would read the secrets for itself, or run its parent's script. */
const OWN_FLAG = /^(?:--env-file(?:-if-exists)?|--eval|--print|-e|-p|-pe)$/;

/** `entry` is a module without its ending. The process gets none of the service's secrets: `env` is all that it has. */
export function startProcess(
  entry: URL,
  argument: string,
  options: Required<Pick<ForkOptions, 'env'>> & Pick<ForkOptions, 'detached'>,
): ChildProcess {
  return fork(new URL(entry.href + extname(import.meta.url)), [argument], {
    ...options,
    execArgv: inherited(process.execArgv),
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
}

function inherited(flags: string[]): string[] {
  const isValue = (at: number): boolean => OWN_FLAG.test(flags[at - 1] ?? '');
  return flags.filter((flag, at) => !OWN_FLAG.test(flag.split('=')[0] ?? '') && !isValue(at));
}
