import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writeQueued, writeSoon } from '../src/http/outflow.ts';

const AUDIENCE = Array.from({ length: 1000 }, (_, at) => at);

/** Queues the audience, under a clock that only the test moves. */
function queued() {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const written = [];
  for (const listener of AUDIENCE) writeQueued(() => written.push(listener));
  return written;
}

test('a lone write overtakes a large audience, which is then served in order', async () => {
  const written = queued();
  await nextTurn();
  writeSoon(() => written.push('lone'));
  while (written.length <= AUDIENCE.length) await nextTurn();

  expect(written.indexOf('lone')).toBeLessThan(10);
  expect(written.filter((each) => each !== 'lone')).toEqual(AUDIENCE);
});

test('a large audience is not starved by an event loop whose turns are long', async () => {
  const written = queued();
  for (let turn = 0; turn < 10; turn++) {
    vi.advanceTimersByTime(20);
    await nextTurn();
  }
  expect(written).toEqual(AUDIENCE);
});
