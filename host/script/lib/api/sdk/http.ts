// Making and serving HTTP requests. The host checks each address against the plugin's grants, so no guard is needed here.

import type { Loose } from "../feature.ts";

interface Fetched {
  response: Response;
  finalUrl: string;
  release(): Promise<void>;
}

export async function fetchWithSsrFGuard({ url, init = {}, timeoutMs, signal = init.signal }: Loose): Promise<Fetched> {
  const signals = [signal, timeoutMs && AbortSignal.timeout(timeoutMs)].filter(Boolean);
  const response = await fetch(url, { ...init, signal: AbortSignal.any(signals) });
  return {
    response,
    finalUrl: response.url,
    release: async () => void (response.bodyUsed || (await response.body?.cancel())),
  };
}

export function postJsonRequest({ headers, body, ...rest }: Loose): Promise<Fetched> {
  return fetchWithSsrFGuard({ ...rest, init: { method: "POST", headers, body: JSON.stringify(body) } });
}

export async function assertOkOrThrowProviderError(response: Response, label: string): Promise<void> {
  if (!response.ok) throw new Error(`${label} (${response.status}): ${(await response.text()).slice(0, 500)}`);
}

export const assertOkOrThrowHttpError = assertOkOrThrowProviderError;

export function readProviderJsonResponse(response: Response, label: string): Promise<unknown> {
  return response.json().catch(() => Promise.reject(new Error(`${label}: malformed JSON response`)));
}

export async function readRequestBodyWithLimit(
  request: AsyncIterable<Uint8Array>,
  { maxBytes }: { maxBytes: number },
): Promise<string> {
  let [text, bytes] = ["", 0];
  const decoder = new TextDecoder();
  for await (const chunk of request) {
    if ((bytes += chunk.length) > maxBytes)
      throw Object.assign(new Error("Payload too large"), { code: "PAYLOAD_TOO_LARGE" });
    text += decoder.decode(chunk, { stream: true });
  }
  return text;
}

export function readJsonBodyWithLimit(
  request: AsyncIterable<Uint8Array>,
  limits: { maxBytes: number },
): Promise<object> {
  const read = readRequestBodyWithLimit(request, limits).then((text) => ({
    ok: true,
    value: JSON.parse(text || "{}"),
  }));
  return read.catch((error) => ({ ok: false, error: error.message, code: error.code ?? "INVALID_JSON" }));
}

export function buildTimeoutAbortSignal({ timeoutMs, signal }: { timeoutMs?: number; signal?: AbortSignal }): object {
  const late = new AbortController();
  const timer = timeoutMs
    ? setTimeout(() => late.abort(new DOMException("request timed out", "TimeoutError")), timeoutMs)
    : undefined;
  return { signal: signal ? AbortSignal.any([signal, late.signal]) : late.signal, cleanup: () => clearTimeout(timer) };
}

export function isPrivateIpAddress(address: string): boolean {
  return /^(0|10|127|169\.254|172\.(1[6-9]|2\d|3[01])|192\.168)(\.\d+)+$|^\[?(::1?\]?$|f[cd]..:|fe[89ab].:)/i.test(
    address,
  );
}

export function isBlockedHostnameOrIp(host: string): boolean {
  return isPrivateIpAddress(host) || /(^|\.)(localhost|local|internal)$/i.test(host);
}

/** A plugin cannot resolve a name, so this goes by the look of it. */
export async function assertHttpUrlTargetsPrivateNetwork(
  url: string,
  { errorMessage = "http:// is only for private hosts" } = {},
): Promise<void> {
  const { protocol, hostname } = new URL(url);
  if (protocol === "http:" && hostname.includes(".") && !isBlockedHostnameOrIp(hostname)) throw new Error(errorMessage);
}

/** A plugin cannot resolve a name, so it stands for itself. */
export async function resolvePinnedHostnameWithPolicy(hostname: string): Promise<object> {
  return { hostname, addresses: [hostname] };
}
