// A request's body as it is sent. Images are encoded on their way out, a piece at a time: as part of one JSON text,
// a single photograph would hold the event loop for longer than a token may wait.
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate as breathe } from 'node:timers/promises';

/** Stands on both sides of an image's id. It is never sent or shown, so no text can hold it. */
const MARK = randomUUID();
/** A multiple of three, so that only the last piece is padded. */
const PIECE_BYTES = 3 * 2 ** 17;

export interface Payload {
  content: Buffer | Readable;
  bytes: number;
}

/** A data URL whose data `payloadOf` will fill in. */
export function imageUrl(id: string, mediaType: string): string {
  return `data:${mediaType};base64,${MARK}${id}${MARK}`;
}

export function payloadOf(body: object, images: Map<string, Buffer>): Payload {
  const json = JSON.stringify(body);
  if (!images.size) {
    const content = Buffer.from(json);
    return { content, bytes: content.length };
  }
  const parts = json.split(MARK).map((part) => images.get(part) ?? part);
  const sizes = parts.map((part) => (Buffer.isBuffer(part) ? 4 * Math.ceil(part.length / 3) : Buffer.byteLength(part)));
  return {
    content: Readable.from(paced(encoded(parts)), { objectMode: false }),
    bytes: sizes.reduce((sum, size) => sum + size),
  };
}

async function* paced(pieces: Iterable<string>): AsyncGenerator<string> {
  for (const piece of pieces) {
    // Twice, so that sockets are read in between. A write after the provider has refused and hung up would lose its answer.
    await breathe();
    await breathe();
    yield piece;
  }
}

function* encoded(parts: (string | Buffer)[]): Generator<string> {
  for (const part of parts) {
    if (!Buffer.isBuffer(part)) yield part;
    else for (let at = 0; at < part.length; at += PIECE_BYTES) yield part.toString('base64', at, at + PIECE_BYTES);
  }
}
