// Server-sent events, straight onto the response.
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { Frame } from '../host/feed.ts';
import type { Sink } from '../host/listener.ts';
import { Problem } from '../schema/problem.ts';
import { writeQueued, writeSoon } from './outflow.ts';

const HEARTBEAT_MS = 15_000;
/** How much may wait unsent before a client counts as blocked, and how long it may stay so. */
const BACKLOG_BYTES = 256 * 1024;
const BLOCKED_MS = 60_000;
/** More than this is written at once, so that it counts towards the backlog. */
const GATHERED_CHARS = 16 * 1024;
/** A chat's listeners beyond these give way to other chats. */
const FEW_LISTENERS = 8;

export function encodeFrame(frame: Pick<Frame, 'id' | 'event' | 'wire'>): string {
  const { id, event } = frame;
  frame.wire ??= `${id === undefined ? '' : `id: ${id}\n`}event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
  return frame.wire;
}

/** A frame of another protocol, which has neither a name nor an id. */
export function dataFrame(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

export interface Stream {
  write(text: string, schedule?: typeof writeSoon): void;
  blocked: Sink['blocked'];
  end(): void;
}

/** Takes the response over from Fastify, and keeps it alive until it is ended or the client leaves. */
export function openStream(reply: FastifyReply): Stream {
  const response = reply.hijack().raw;
  if (response.destroyed) return { write() {}, blocked: () => undefined, end() {} };
  response.writeHead(200, {
    ...(reply.getHeaders() as OutgoingHttpHeaders),
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-cache, no-transform',
    'x-accel-buffering': 'no',
  });
  response.flushHeaders();
  const { out, framed } = outletOf(response);

  let draining: Promise<void> | undefined;
  function blocked(): Promise<void> | undefined {
    if (out.writableLength < BACKLOG_BYTES || response.destroyed) return undefined;
    draining ??= new Promise((resolve) => {
      const patience = setTimeout(() => response.destroy(), BLOCKED_MS);
      const free = (): void => {
        clearTimeout(patience);
        out.off('drain', free).off('close', free);
        draining = undefined;
        resolve();
      };
      out.on('drain', free).on('close', free);
    });
    return draining;
  }

  let unsent = '';
  let ended = false;
  function flush(): void {
    if (unsent && out.writable) out.write(framed(unsent));
    unsent = '';
  }

  function write(text: string, schedule = writeSoon): void {
    // The socket may be carrying the next response by now.
    if (ended) return;
    if (!unsent) schedule(flush);
    unsent += text;
    if (unsent.length >= GATHERED_CHARS) flush();
  }

  const heartbeat = setInterval(() => blocked() ?? write(': still here\n\n'), HEARTBEAT_MS);
  response.on('close', () => clearInterval(heartbeat));
  return {
    blocked,
    write,
    end() {
      clearInterval(heartbeat);
      flush();
      ended = true;
      if (!response.destroyed) response.end().setTimeout(BLOCKED_MS);
    },
  };
}

/** A chunk that is framed here is one write, where Node makes four. HTTP/1.0 has no chunks, and a pipelined response no socket yet. */
function outletOf(response: ServerResponse): { out: Writable; framed(text: string): string } {
  const { socket, chunkedEncoding } = response;
  return socket && chunkedEncoding
    ? { out: socket, framed: (text) => `${Buffer.byteLength(text).toString(16)}\r\n${text}\r\n` }
    : { out: response, framed: (text) => text };
}

/** `listen` starts the events, and gives a function that stops them. `encode` may give nothing, to skip a frame. */
export function streamEvents(
  reply: FastifyReply,
  listen: (sink: Sink) => () => void,
  encode: (frame: Frame) => string,
): void {
  const { write, blocked, end } = openStream(reply);
  if (reply.raw.destroyed) return;
  const stop = listen({
    blocked,
    send(frame) {
      const text = encode(frame);
      frame.timesSent = (frame.timesSent ?? 0) + 1;
      if (text) write(text, frame.timesSent > FEW_LISTENERS ? writeQueued : writeSoon);
    },
    end(reason) {
      if (reason && !(reason instanceof Problem)) reply.log.error({ err: reason }, 'a stream failed');
      end();
    },
  });
  reply.raw.on('close', () => stop());
}
