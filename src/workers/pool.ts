// Work that would hold up the event loop. Workers are processes, not threads: only a process can be held to a memory
// limit that covers buffers and WebAssembly.
import type { ChildProcess } from 'node:child_process';
import pLimit from 'p-limit';
import { untilAborted } from '../schema/until-aborted.ts';
import type { Job, Reply, Tasks } from './serve.ts';
import { startProcess } from './start.ts';

export interface PoolLimits {
  workers: number;
  /** For one task, not counting its wait for a worker. */
  seconds: number;
  memoryMiB: number;
  idleSeconds: number;
}

export type Pool<T extends Tasks> = <Name extends keyof T & string>(
  task: Name,
  input: Parameters<T[Name]>[0],
  signal?: AbortSignal,
) => Promise<Awaited<ReturnType<T[Name]>>>;

/** The message is the limit, such as "60 seconds". */
export class OverLimit extends Error {}

/** `entry` is a module that calls `serve`, without its ending. Workers start on first use. */
export function createPool<T extends Tasks>(entry: URL, limits: PoolLimits): Pool<T> {
  const inTurn = pLimit(limits.workers);
  /** Each waiting worker, with the timer that ends it. */
  const idle = new Map<ChildProcess, NodeJS.Timeout>();

  function takeIdle(): ChildProcess | undefined {
    for (const [worker, timer] of idle) {
      clearTimeout(timer);
      idle.delete(worker);
      if (worker.connected) return worker;
    }
    return undefined;
  }

  function release(worker: ChildProcess, reply: Reply): void {
    const end = (): void => {
      idle.delete(worker);
      worker.kill('SIGKILL');
    };
    // What one task left behind must not count against the next.
    if ('error' in reply || reply.memoryMiB > limits.memoryMiB / 4) end();
    else idle.set(worker, setTimeout(end, limits.idleSeconds * 1000).unref());
  }

  async function run(job: Job, signal: AbortSignal | undefined): Promise<unknown> {
    signal?.throwIfAborted();
    const worker = takeIdle() ?? start(entry, limits);
    const reply = await ask(worker, job, limits, signal);
    release(worker, reply);
    if ('error' in reply) throw new Error(reply.error);
    return reply.result;
  }

  return ((task, input, signal) => untilAborted(inTurn(run, { task, input }, signal), signal)) as Pool<T>;
}

function start(entry: URL, { memoryMiB }: PoolLimits): ChildProcess {
  // The heap limit makes V8 collect garbage before the memory limit is reached.
  const env = { NODE_OPTIONS: `--max-old-space-size=${memoryMiB * 0.75}` };
  const worker = startProcess(entry, String(memoryMiB), { env });
  // While it works, the timer in `ask` keeps the service alive.
  worker.unref();
  worker.channel?.unref();
  return worker;
}

function ask(worker: ChildProcess, job: Job, limits: PoolLimits, signal: AbortSignal | undefined): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const stopListening = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
      worker.off('message', onReply).off('exit', onExit);
    };
    const fail = (error: unknown): void => {
      stopListening();
      worker.kill('SIGKILL');
      reject(error);
    };
    const onAbort = (): void => fail(signal?.reason);
    const onExit = (code: number | null, killedBy: NodeJS.Signals | null): void => {
      if (killedBy === 'SIGKILL' || killedBy === 'SIGABRT') fail(new OverLimit(`${limits.memoryMiB} MiB of memory`));
      else fail(new Error(`A worker stopped (${killedBy ?? `exit code ${code}`}) in its task "${job.task}".`));
    };
    const onReply = (reply: Reply): void => {
      stopListening();
      worker.off('error', fail);
      resolve(reply);
    };
    const timer = setTimeout(() => fail(new OverLimit(`${limits.seconds} seconds`)), limits.seconds * 1000);
    signal?.addEventListener('abort', onAbort);
    worker.on('message', onReply).on('exit', onExit).on('error', fail);
    // A worker that could not be started has no channel, and reports why as an error.
    if (worker.connected) worker.send(job);
  });
}
