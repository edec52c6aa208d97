// The `replay` provider: replies written in the team, streamed as a model would, at no cost.
import { setTimeout as sleep } from 'node:timers/promises';
import type { SingleModel } from '../schema/model.ts';
import { REPLAY } from '../schema/model.ts';
import { NO_USAGE } from '../schema/usage.ts';
import type { ModelIo, ModelRequest, Reply } from './model.ts';

const DELAY_MS = 25;

export async function replay(
  { replies = [], delay_ms = DELAY_MS }: SingleModel,
  request: ModelRequest,
  io: ModelIo,
): Promise<Reply> {
  const scripted =
    replies[request.ordinal % replies.length] ??
    `[Placeholder reply ${request.ordinal + 1} from the replay provider. No model was called.]`;
  const {
    text = '',
    handoff,
    tool,
    arguments: input = {},
  } = typeof scripted === 'string' ? { text: scripted } : scripted;
  const transfer =
    handoff && (request.tools?.find((offer) => offer.handoff === handoff)?.name ?? `transfer_to_${handoff}`);
  const calls = [
    ...(tool ? [{ name: tool, arguments: JSON.stringify(input) }] : []),
    ...(transfer ? [{ name: transfer, arguments: '{}' }] : []),
  ];

  await io.beforeAttempt();
  let reply: Reply | undefined;
  try {
    const words =
      io.live && delay_ms ? (text.match(/\p{Script=Han}{1,2}|[^\s\p{Script=Han}]+\s*|\s+/gu) ?? []) : [text];
    for (const word of words) {
      if (word) io.live?.text(word);
      await sleep(io.live ? delay_ms : 0, undefined, { signal: io.signal });
    }
    reply = { text, calls, finishReason: calls.length ? 'tool_calls' : 'stop' };
    return reply;
  } finally {
    io.afterAttempt({ provider: REPLAY, model: REPLAY, usage: { ...NO_USAGE, model_calls: 1 }, reply });
  }
}
