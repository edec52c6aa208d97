import type { Models } from '../models/models.ts';
import { REPLAY, type SingleModel, withFallbacks } from '../schema/model.ts';
import { Problem, quote } from '../schema/problem.ts';
import { limitsCost, type Policy } from '../schema/settings/workspaces.ts';

/** The models as one workspace may use them. Under a cost limit, that leaves out any with no price. */
export function permittedModels(models: Models, policy: Policy): Models {
  const endpointOf: Models['endpointOf'] = (model: SingleModel) => {
    const provider = model.provider ?? policy.defaultProvider;
    if (policy.restricted && !(provider && policy.providers.includes(provider))) {
      const what = provider ? `the provider ${quote(provider)}` : 'any provider';
      throw new Problem(
        400,
        'model_not_configured',
        `This workspace may not use ${what}. Its \`providers\` are listed under \`workspaces\` in plenum.yaml.`,
      );
    }
    const endpoint = models.endpointOf({ ...model, provider });
    if (endpoint.price || !limitsCost(policy.limits)) return endpoint;
    throw new Problem(
      400,
      'price_not_configured',
      `This workspace has a cost limit, which needs a price for ${endpoint.name} under \`prices\` in plenum.yaml.`,
    );
  };

  return {
    ...models,
    endpointOf,
    async call(request, io) {
      const model = { ...request.model, provider: request.model.provider ?? policy.defaultProvider };
      // Checked at each call, since a session can outlive the settings that it was created under.
      for (const each of withFallbacks(model)) if (each.provider !== REPLAY) endpointOf(each);
      return models.call({ ...request, model }, io);
    },
  };
}
