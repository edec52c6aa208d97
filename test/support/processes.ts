import { execFileSync } from 'node:child_process';
import { expect, vi } from 'vitest';

export function liveProcesses(): { pid: number; parent: number; name: string }[] {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,comm='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state?.startsWith('Z'))
    .map(([pid, parent, , name = '']) => ({ pid: Number(pid), parent: Number(parent), name }));
}

export function descendants(root: number, all = liveProcesses()): number[] {
  return all
    .filter(({ parent, name }) => parent === root && !/(^|\/)(ps|esbuild)$/.test(name))
    .flatMap(({ pid }) => [pid, ...descendants(pid, all)]);
}

export async function expectGone(pids: number[]): Promise<void> {
  expect(pids).not.toEqual([]);
  await vi.waitFor(() => expect(liveProcesses().filter(({ pid }) => pids.includes(pid))).toEqual([]), 30_000);
}
