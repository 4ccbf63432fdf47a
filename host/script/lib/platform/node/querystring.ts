// `node:querystring`.

import { native } from "../native.ts";

export const escape = encodeURIComponent;

export function unescape(text: string): string {
  return native.parseQuery(`=${text.replace(/[+&]/g, escape)}`)[0][1];
}

export function parse(query = "", between?: string, equals?: string): Record<string, string | string[]> {
  const values: Record<string, string | string[]> = Object.create(null);
  for (const pair of query.split(between || "&").filter(Boolean)) {
    const [name, ...rest] = pair.replaceAll("+", " ").split(equals || "=");
    const [key, value] = [unescape(name), unescape(rest.join(equals || "="))];
    values[key] = key in values ? [values[key], value].flat() : value;
  }
  return values;
}

export function stringify(values?: object | null, between?: string, equals?: string): string {
  const text = (value: unknown) =>
    ["string", "number", "bigint", "boolean"].includes(typeof value) ? escape(String(value)) : "";
  const pairs = Object.entries(values ?? {}).flatMap(([name, value]) =>
    [value].flat().map((item) => text(name) + (equals || "=") + text(item)),
  );
  return pairs.join(between || "&");
}

export { parse as decode, stringify as encode };
