// Orders the writes of all streams. Each is a system call, so a thousand listeners in a row would hold up every other chat.

/** How many streams are written to before the event loop gets a turn. */
const WRITES_AT_ONCE = 16;

type Write = () => void;

let fresh: Write[] = [];
const backlog: Write[] = [];

/** The first few writes of a tick go ahead of the backlog, so a small audience never waits for a large one. */
export function writeSoon(write: Write): void {
  if (fresh.push(write) === 1) process.nextTick(writeFresh);
}

function writeFresh(): void {
  const writes = fresh;
  fresh = [];
  for (const [at, write] of writes.entries()) {
    if (at < WRITES_AT_ONCE) write();
    else if (backlog.push(write) === 1) setImmediate(writeBacklog);
  }
}

function writeBacklog(): void {
  for (const write of backlog.splice(0, WRITES_AT_ONCE)) write();
  if (backlog.length) setImmediate(writeBacklog);
}
