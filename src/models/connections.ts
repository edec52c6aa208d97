// Connections to models. A token that is not wanted yet stays here as bytes, since taking many through undici in a row
// costs far less than taking each as it comes.
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { Agent, buildConnector } from 'undici';
import type { Live } from './model.ts';

/** This much is passed on at once. Left for later, a flood would pile up and then hold the event loop. */
const WORTH_READING_BYTES = 4096;
/** How a chunked response ends. The next speaker waits for that. */
const LAST_CHUNK = '0\r\n\r\n';

interface Connection {
  /** A character for each byte. */
  held: string;
  whenWanted: Live['whenWanted'] | undefined;
  passOn(): void;
}

const connections = new WeakMap<Socket, Connection>();
let passing: Connection | undefined;

// Node would otherwise allocate 64 KiB for each read.
const inbox = Buffer.allocUnsafeSlow(64 * 1024);
const connect = buildConnector({ onread: { buffer: inbox, callback: receive } } as buildConnector.BuildOptions);

export const dispatcher = new Agent({
  headersTimeout: 0,
  bodyTimeout: 0,
  connect: (options, done) =>
    connect(options, (error, socket) => (error ? done(error, null) : done(null, wireFor(socket) as Socket))),
});

/**
 * Called from a response's handler, it has the next bytes of that response kept until they are wanted. Given
 * nothing, it has them passed on at once.
 */
export function holdNext(whenWanted: Connection['whenWanted']): void {
  if (passing) passing.whenWanted = whenWanted;
}

function receive(this: Socket, size: number): boolean {
  const connection = connections.get(this);
  if (!connection) return true;
  const { held, whenWanted, passOn } = connection;
  const bytes = inbox.toString('latin1', 0, size);
  connection.held += bytes;
  if (!whenWanted || held.length + size >= WORTH_READING_BYTES || bytes.endsWith(LAST_CHUNK)) passOn();
  else if (!held) whenWanted(passOn);
  return true;
}

/** What undici is given in the socket's place. */
function wireFor(socket: Socket): Duplex {
  const wire = new Duplex({
    allowHalfOpen: false,
    read() {},
    writev(writes, done) {
      socket.cork();
      for (const write of writes) socket.write(write.chunk, write === writes.at(-1) ? done : undefined);
      socket.uncork();
    },
    destroy(error, done) {
      socket.destroy();
      done(error);
    },
  });
  const connection: Connection = { held: '', whenWanted: undefined, passOn };

  function passOn(): void {
    const { held } = connection;
    if (!held || wire.destroyed) return;
    connection.held = '';
    connection.whenWanted = undefined;
    wire.push(held, 'latin1');
    // Now and not on the next tick, since whoever wanted the text is about to send it.
    passing = connection;
    wire.emit('readable');
    passing = undefined;
  }

  connections.set(socket, connection);
  socket.on('end', () => {
    passOn();
    wire.push(null);
  });
  socket.on('error', (error) => {
    passOn();
    wire.destroy(error);
  });
  // A call's own timers keep the process alive, and an idle connection must not.
  socket.unref();
  return wire;
}
