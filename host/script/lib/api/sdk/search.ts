// What search engines are built from. The host caches results, and marks them as untrusted, for every engine.

import { process } from "../../platform/process.ts";
import type { Loose } from "../feature.ts";
import { fetchWithSsrFGuard } from "./http.ts";
import { asOptionalRecord, normalizeOptionalString } from "./text.ts";

export const DEFAULT_SEARCH_COUNT = 5;
export const MAX_SEARCH_COUNT = 10;

export function resolveSearchCount(value: unknown, fallback: number): number {
  return Math.max(1, Math.min(MAX_SEARCH_COUNT, Math.floor(typeof value === "number" ? value : fallback)));
}

export function resolveSearchTimeoutSeconds(settings?: { timeoutSeconds?: number }): number {
  return settings?.timeoutSeconds ?? 30;
}

export function resolveProviderWebSearchPluginConfig(config: Loose, id: string): object | undefined {
  return asOptionalRecord(config?.plugins?.entries?.[id]?.config?.webSearch);
}

export function mergeScopedSearchConfig(
  shared: Loose,
  id: string,
  own: Loose,
  { mirrorApiKeyToTopLevel = false } = {},
): object {
  return { ...shared, [id]: { ...shared?.[id], ...own }, ...(mirrorApiKeyToTopLevel && { apiKey: own?.apiKey }) };
}

/** OpenClaw's setup wizard uses these to edit the config, which no plugin does here. */
export function createWebSearchProviderContractFields(): object {
  return {};
}

export function readConfiguredSecretString(value: unknown): string | undefined {
  return normalizeOptionalString(value);
}

export function readProviderEnvValue(names: string[]): string | undefined {
  return names.map((name) => normalizeOptionalString(process.env[name])).find(Boolean);
}

/** The host has checked them already. */
export function parseWebSearchTimeFilters({
  rawFreshness,
  rawDateAfter,
  rawDateBefore,
}: Record<string, string | undefined>): object {
  return { freshness: rawFreshness, dateAfter: rawDateAfter, dateBefore: rawDateBefore };
}

export function resolveSiteName(url?: string): string | undefined {
  return url && URL.canParse(url) ? new URL(url).hostname : undefined;
}

export async function withTrustedWebToolsEndpoint<T>(
  { timeoutSeconds = 0, ...request }: Loose,
  use: (fetched: object) => Promise<T>,
): Promise<T> {
  const fetched = await fetchWithSsrFGuard({ ...request, timeoutMs: timeoutSeconds * 1000 });
  return use(fetched).finally(fetched.release);
}

export const withSelfHostedWebToolsEndpoint = withTrustedWebToolsEndpoint;

export function withTrustedWebSearchEndpoint<T>(request: object, use: (response: Response) => Promise<T>): Promise<T> {
  return withTrustedWebToolsEndpoint(request, ({ response }: Loose) => use(response));
}

export const withSelfHostedWebSearchEndpoint = withTrustedWebSearchEndpoint;

export function wrapWebContent(text: string): string {
  return text;
}

export function buildSearchCacheKey(parts: unknown[]): string {
  return JSON.stringify(parts);
}

// A second cache inside the plugin would outlive the operator's `cacheTtlMinutes`, so these keep nothing.
export function resolveSearchCacheTtlMs(): number {
  return 0;
}

export function readCachedSearchPayload(): undefined {}

export function writeCachedSearchPayload(): void {}
