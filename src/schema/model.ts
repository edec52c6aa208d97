import { z } from 'zod';
import { Count, JsonObject, Name, Prose, Seconds } from './fields.ts';

/** The provider that says scripted replies. */
export const REPLAY = 'replay';

const ModelName = z.string().trim().min(1, 'must not be blank').max(256);

const ScriptedReply = z.union([
  Prose,
  z.strictObject({
    text: Prose.optional(),
    handoff: Name.optional(),
    tool: z.string().optional(),
    arguments: JsonObject.optional(),
  }),
]);

const settings = {
  provider: Name.optional().describe('A provider that the operator has defined, or `replay`'),
  name: ModelName.optional(),
  temperature: z.number().min(0).max(2).optional(),
  top_p: z.number().min(0).max(1).optional(),
  max_tokens: Count.optional(),
  frequency_penalty: z.number().min(-2).max(2).optional(),
  presence_penalty: z.number().min(-2).max(2).optional(),
  seed: z.int().optional(),
  stop: z.array(z.string().min(1).max(256)).min(1).max(16).optional(),
  reasoning_effort: z.string().min(1).max(32).optional(),
  api: z.enum(['chat', 'responses']).optional().describe("Overrides the provider's"),
  vision: z.boolean().optional().describe('Whether it accepts images. If left out, Plenum finds out by trying'),
  timeout_seconds: Seconds.optional().describe('For one attempt, from start to end'),
  idle_timeout_seconds: Seconds.optional().describe('The longest silence within an attempt'),
  replies: z.array(ScriptedReply).min(1).max(1000).optional().describe('For `replay`: said in order, then over again'),
  delay_ms: z.int().min(0).max(10_000).optional().meta({ default: 25, description: 'For `replay`: between words' }),
};

const SingleModel = z.strictObject(settings);
export type SingleModel = z.infer<typeof SingleModel>;

const ModelSettings = z.strictObject({
  ...settings,
  fallback: z
    .array(z.union([ModelName, SingleModel]))
    .max(8)
    .optional(),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

export const ModelSpec = z.union([ModelName, ModelSettings]).meta({ id: 'Model' });
export type ModelSpec = z.infer<typeof ModelSpec>;

/** Lays one model setting over another. Nothing is inherited from a different provider. */
export function overlay(base: ModelSettings, spec: ModelSpec | undefined): ModelSettings {
  const own = typeof spec === 'string' ? { name: spec } : spec;
  if (!own) return base;
  const leavesProvider = own.provider
    ? own.provider !== base.provider
    : base.provider === REPLAY && own.name !== undefined;
  return leavesProvider ? own : { ...base, ...own };
}

/** The models to try, in order. */
export function withFallbacks({ fallback = [], ...first }: ModelSettings): SingleModel[] {
  return [first, ...fallback.map((spec) => overlay(first, spec))];
}
