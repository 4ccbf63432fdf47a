// Bytes in the forms that Node and the web pass them around in.

import { coded, wrongType } from "./errors.ts";
import { type Bytes, type Encoding, native } from "./native.ts";

export type Binary = ArrayBufferLike | ArrayBufferView;

const ENCODINGS = new Map<string, Encoding>([
  ...(["utf8", "utf16le", "latin1", "ascii", "hex", "base64", "base64url"] as const).map(
    (name) => [name, name] as const,
  ),
  ["utf-8", "utf8"],
  ["binary", "latin1"],
  ["utf-16le", "utf16le"],
  ["ucs2", "utf16le"],
  ["ucs-2", "utf16le"],
]);

export function isEncoding(name: unknown): boolean {
  return ENCODINGS.has(String(name).toLowerCase());
}

export function encodingOf(name?: string | null): Encoding {
  const encoding = name ? ENCODINGS.get(String(name).toLowerCase()) : "utf8";
  if (!encoding) throw coded(new TypeError(`Unknown encoding: ${name}`), "ERR_UNKNOWN_ENCODING");
  return encoding;
}

export function isBinary(value: unknown): value is Binary {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}

/** Binary data is viewed, not copied. */
export function bytesOf(data: string | Binary, encoding?: string | null): Bytes {
  if (typeof data === "string") return native.toBytes(data, encodingOf(encoding));
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer as ArrayBuffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw wrongType("data", "a string, a Buffer or a typed array", data);
}

export function concat(
  chunks: readonly Uint8Array[],
  length = chunks.reduce((sum, { length }) => sum + length, 0),
): Bytes {
  const all = new Uint8Array(length);
  let at = 0;
  for (const chunk of chunks) {
    const part = at + chunk.length > length ? chunk.subarray(0, length - at) : chunk;
    all.set(part, at);
    at += part.length;
  }
  return all;
}
