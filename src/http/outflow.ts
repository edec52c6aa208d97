// When streams are written to. Each write is a system call, so a thousand listeners in a row would hold up every other chat.

/** How many of a large audience are written to before the event loop gets a turn. */
const WRITES_AT_ONCE = 16;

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
export function writeInTurn(write: Write): void {
  if (queued.push(write) === 1) setImmediate(writeSomeQueued);
}

function writeSomeQueued(): void {
  const writes = queued.splice(0, WRITES_AT_ONCE);
  if (queued.length) setImmediate(writeSomeQueued);
  for (const write of writes) write();
}
