// `api.registerProvider`, for a provider that is a server, a key and some models on a wire format that the host has.
// It becomes a preset in the manifest, and no request passes through the plugin.

import { config, unsupported, type Feature, type Loose } from "./feature.ts";

interface Server {
  baseUrl?: string;
  api?: string;
  models?: { id: string; input?: string[]; contextWindow?: number; compat?: object }[];
}

interface Provider {
  id: string;
  envVars?: string[];
  auth?: { envVar?: string }[];
  models?: Server;
  catalog?: { run(context: object): Loose };
  discovery?: { run(context: object): Loose };
  createStreamFn?: unknown;
}

const providers: Provider[] = [];

/** The host keeps the key, but a catalog names no server unless it is told that there is one. */
async function serverOf({ id, models, catalog, discovery }: Provider): Promise<Server | undefined> {
  const key = () => ({ apiKey: "withheld" });
  const found = await (catalog ?? discovery)?.run({
    config,
    env: {},
    resolveProviderApiKey: key,
    resolveProviderAuth: key,
  });
  return found?.provider ?? found?.providers?.[id] ?? models;
}

async function specOf(provider: Provider): Promise<{ api: string; presets: object[] }> {
  if (provider.createStreamFn) throw new Error("it has a transport of its own");
  const { baseUrl, api = "openai-completions", models = [] } = (await serverOf(provider)) ?? {};
  const [model] = models;
  if (!/^https?:\/\//.test(baseUrl ?? "") || !model) throw new Error("it names no server, or no model");
  const variables = new Set(provider.envVars ?? provider.auth?.flatMap((method) => method.envVar ?? []));
  const { id: defaultModel, contextWindow, compat, input } = model;
  const preset = {
    id: provider.id.toLowerCase(),
    baseUrl,
    defaultModel,
    contextWindow,
    compat,
    textOnly: !input?.includes("image"),
  };
  return { api, presets: variables.size > 0 ? Array.from(variables, (env) => ({ ...preset, env })) : [preset] };
}

async function describe(): Promise<object> {
  const byApi = new Map<string, object[]>();
  for (const provider of providers) {
    await specOf(provider).then(
      ({ api, presets }) => byApi.set(api, [...(byApi.get(api) ?? []), ...presets]),
      (error) => unsupported.add(`its model provider ${provider.id} is left out: ${error.message}`),
    );
  }
  return {
    providers: Array.from(byApi, ([api, presets]) => ({ api, header: "Authorization", prefix: "Bearer ", presets })),
  };
}

export const feature: Feature = {
  api: { registerProvider: (provider) => void providers.push(provider) },
  serve: {},
  describe,
};
