// A request's body as it is sent. Images are encoded on their way out, a piece at a time: as part of one JSON text,
// a single photograph would hold the event loop for longer than a token may wait.
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';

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
    content: Readable.from(encoded(parts), { objectMode: false }),
    bytes: sizes.reduce((sum, size) => sum + size),
  };
}

async function* encoded(parts: (string | Buffer)[]): AsyncGenerator<string> {
  for (const part of parts) {
    if (!Buffer.isBuffer(part)) {
      yield part;
      continue;
    }
    for (let at = 0; at < part.length; at += PIECE_BYTES) {
      yield part.toString('base64', at, at + PIECE_BYTES);
      await nextTick();
    }
  }
}
