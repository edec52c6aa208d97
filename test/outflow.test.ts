import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { writeInTurn, writeSoon } from '../src/http/outflow.ts';
import { until } from './support/plenum.ts';

test('a lone write overtakes a large audience, which is then served in order', async () => {
  const audience = Array.from({ length: 1000 }, (_, at) => at);
  const written = [];
  for (const listener of audience) writeInTurn(() => written.push(listener));
  await nextTurn();
  writeSoon(() => written.push('lone'));
  await until(() => written.length > audience.length);

  expect(written.indexOf('lone')).toBeLessThan(100);
  expect(written.filter((each) => each !== 'lone')).toEqual(audience);
});
