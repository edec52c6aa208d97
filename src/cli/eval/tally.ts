/** How often each value occurs, the commonest first, and otherwise in the order given. */
export function tally(values: string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return Object.fromEntries([...counts].sort(([, m], [, n]) => n - m));
}
