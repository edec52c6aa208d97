// When streams are written to. Each write is a system call, so a thousand listeners in a row would hold up every other chat.

/** How many of a large audience are written to before the event loop gets a turn. */
const WRITES_AT_ONCE = 4;
/** And how many more for each millisecond that its turn took, so that a busy server does not starve them. */
const WRITES_PER_MS = 8;

type Write = () => void;

const soon: Write[] = [];
const queued: Write[] = [];

/** At the end of this tick, by when a step's frames have gathered. */
export function writeSoon(write: Write): void {
  if (soon.push(write) === 1) process.nextTick(writeAllSoon);
}

function writeAllSoon(): void {
  for (const write of soon.splice(0)) write();
}

/** In order, a few at a time, between other chats' work. */
export function writeQueued(write: Write): void {
  if (queued.push(write) === 1) setImmediate(drainQueue, performance.now());
}

function drainQueue(since: number): void {
  for (const write of queued.splice(0, WRITES_AT_ONCE + WRITES_PER_MS * (performance.now() - since))) write();
  if (queued.length) setImmediate(drainQueue, performance.now());
}
