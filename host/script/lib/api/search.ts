// `api.registerWebSearchProvider`: an engine for `web_search`.

import type { Call } from "../platform/host.ts";
import { config, Named, plugin, type Feature, type Loose } from "./feature.ts";
import { textOf } from "./sdk/results.ts";

interface Engine {
  id: string;
  hint?: string;
  createTool(context: object): { parameters?: Loose; execute(args: object, context: object): Loose } | null;
}

type Hit = [url: string, title: string, snippet: string, published?: string];

/** The argument by which a tool shows that it takes each of the host's filters. */
const FILTERS = { country: "country", language: "language", freshness: "freshness", dates: "date_after" };

const engines = new Named<Engine>("search engine");

function toolOf(engine: Engine): ReturnType<Engine["createTool"]> {
  return engine.createTool({ config, searchConfig: { [engine.id]: plugin.config["webSearch"] } });
}

async function search(
  { engine, request }: { engine: string; request: Loose },
  { signal }: Call,
): Promise<[answer: string | null, hits: Hit[]]> {
  const tool = toolOf(engines.get(engine));
  if (!tool) throw new Error(`${engine} is not set up; see plugins.entries.${plugin.id}.config`);
  const { query, count, country, language, freshness, since, until } = request;
  // Engines spell freshness each in its own way, and dates all alike.
  const when = tool.parameters?.properties?.[FILTERS.dates] ? { date_after: since, date_before: until } : { freshness };
  const found = await tool.execute({ query, count, country, language, ...when }, { signal });
  if (found.error) throw new Error(found.message ?? found.error);
  const hits = (found.results ?? found.citations ?? []).map((hit: Loose): Hit => [
    String(hit.url ?? hit),
    String(hit.title ?? ""),
    String(hit.description ?? hit.snippet ?? hit.snippets?.join("\n") ?? hit.content ?? ""),
    hit.published?.toString(),
  ]);
  return [found.answer ?? (textOf(found) || null), hits];
}

function specOf(id: string, engine: Engine): object {
  const takes = toolOf(engine)?.parameters?.properties ?? {};
  const filters = Object.entries(FILTERS).flatMap(([filter, argument]) => (argument in takes ? [filter] : []));
  return { id, description: engine.hint ?? "", filters };
}

export const feature: Feature = {
  api: { registerWebSearchProvider: (engine: Engine) => engines.add(engine.id, engine) },
  serve: { search },
  describe: () => ({ searchEngines: engines.map(specOf) }),
};
