// The token path. The SDK addresses and signs the request; the reply is read through undici's callbacks,
// which cost no promise, web stream or generator for each token.
import type { IncomingHttpHeaders } from 'node:http';
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { messageOf } from '../schema/problem.ts';
import { dispatcher, holdNext } from './connections.ts';
import { httpFailure, ModelFailure, streamFailure } from './failure.ts';
import type { Live, ModelIo } from './model.ts';
import type { Payload } from './payload.ts';
import type { Endpoint } from './providers.ts';

/** How long usage, or the end of the stream, may lag behind a finished reply. */
const TRAILER_MS = 2000;
const IDLE_CHECKS = 10;
const UNFRAMED_CHARS = 16 * 2 ** 20;

/** `idle` is a keep-alive, and does not hold off the idle time-out. After `finished`, the reply stands whatever follows. */
export type Progress = 'idle' | 'busy' | 'finished';

/** Posts the payload, and hands each JSON event to `read`. Rejects unless `read` has found the reply finished. */
export async function postForEvents(
  { client, idleMs, timeoutMs }: Endpoint,
  path: string,
  { content, bytes }: Payload,
  { signal, live }: Pick<ModelIo, 'signal' | 'live'>,
  read: (event: never) => Progress,
): Promise<void> {
  const target = await client.postTo(path);
  signal.throwIfAborted();

  return new Promise((resolve, reject) => {
    const decoder = new StringDecoder();
    let controller: Dispatcher.DispatchController | undefined;
    let response: { status: number; headers: IncomingHttpHeaders } | undefined;
    // An error, or a provider that ignores `stream`, sends a body with no events in it.
    let unframed: string | undefined = '';
    let whenWanted: Live['whenWanted'] | undefined;
    let sinceEvent = 0;
    let finished = false;
    let settled = false;
    let ended = false;

    const cut = (reason: string): void => settle(new ModelFailure('model_unavailable', reason));
    const onAbort = (): void => settle(signal.reason);
    const total = setTimeout(cut, timeoutMs, `the reply took more than ${timeoutMs / 1000} seconds`);
    // Counting quiet spells costs a token less than moving a timer would.
    let quiet = 0;
    let idle = setInterval(() => {
      if (!finished && ++quiet > IDLE_CHECKS) cut(`nothing came for ${idleMs / 1000} seconds`);
    }, idleMs / IDLE_CHECKS);
    signal.addEventListener('abort', onAbort);

    function settle(error?: unknown): void {
      if (settled) return;
      settled = true;
      clearTimeout(total);
      clearTimeout(idle);
      signal.removeEventListener('abort', onAbort);
      // A response that is about to end is left to do so, which keeps its connection for the next call.
      setImmediate(() => ended || controller?.abort(new Error('the reply is no longer wanted')));
      if (finished && !signal.aborted) resolve();
      else reject(error ?? new ModelFailure('model_unavailable', 'the reply was cut off before its end'));
    }

    function take(data: string, name?: string): void {
      unframed = undefined;
      sinceEvent = 0;
      if (settled || !data.trim()) return;
      if (data === '[DONE]') return void settle();
      try {
        const event = JSON.parse(data);
        if (name === 'error' || event?.error) throw streamFailure(event.error ?? event);
        const progress = event ? read(event as never) : 'idle';
        if (progress === 'busy') quiet = 0;
        if (progress !== 'finished' || finished) return;
        finished = true;
        clearTimeout(idle);
        idle = setTimeout(settle, TRAILER_MS);
      } catch (error) {
        settle(
          error instanceof ModelFailure ? error : new ModelFailure('model_unavailable', 'the reply was malformed'),
        );
      }
    }

    const parser = createParser({ onEvent: ({ data, event }) => take(data, event) });

    dispatcher.dispatch(
      { ...target, headers: { ...target.headers, 'content-length': String(bytes) }, body: content },
      {
        onRequestStart(started) {
          controller = started;
          if (settled) started.abort(new Error('the reply is no longer wanted'));
        },
        onResponseStart(_, status, headers) {
          response = { status, headers };
          // The end of a body whose length was given bears no mark, so none of it is held.
          whenWanted = headers['content-length'] ? undefined : live?.whenWanted;
        },
        onResponseData(_, chunk) {
          const text = decoder.write(chunk);
          sinceEvent += text.length;
          if (sinceEvent > UNFRAMED_CHARS) cut('the reply is too large');
          if (unframed !== undefined) unframed += text;
          if (response?.status === 200) parser.feed(text);
          holdNext(finished ? undefined : whenWanted);
        },
        onResponseEnd() {
          ended = true;
          holdNext(undefined);
          if (response && response.status !== 200)
            settle(httpFailure(response.status, unframed ?? '', response.headers));
          // The last event may lack its blank line.
          parser.feed('\n\n');
          if (unframed?.trimStart().startsWith('{')) take(unframed);
          if (unframed?.trimStart().startsWith('<')) {
            settle(
              new ModelFailure(
                'model_refused',
                'it answered with a web page. Check the base URL, which usually ends in /v1.',
              ),
            );
          }
          settle();
        },
        onResponseError(_, error) {
          ended = true;
          cut(`the connection failed (${messageOf(error) || (error as NodeJS.ErrnoException).code})`);
        },
      },
    );
  });
}
