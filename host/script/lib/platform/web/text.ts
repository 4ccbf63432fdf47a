// Text to bytes and back.

import { type Binary, bytesOf } from "../bytes.ts";
import { coded } from "../errors.ts";
import { type Bytes, type Decode, native } from "../native.ts";

export class TextEncoder {
  encoding = "utf-8";

  encode(text: unknown = ""): Bytes {
    return native.toBytes(String(text), "utf8");
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    // Back to the start of a character that does not fit.
    while (written > 0 && (bytes[written] & 0xc0) === 0x80) written--;
    target.set(bytes.subarray(0, written));
    return { read: native.toText(bytes.subarray(0, written), "utf8").length, written };
  }
}

export class TextDecoder {
  encoding: string;
  fatal: boolean;
  ignoreBOM: boolean;
  #decode: Decode;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    const decoder = native.decoder(label, Boolean(ignoreBOM));
    if (!decoder) throw coded(new RangeError(`The "${label}" encoding is not supported`), "ERR_ENCODING_NOT_SUPPORTED");
    this.encoding = decoder[0].toLowerCase();
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
    this.#decode = decoder[1];
  }

  decode(data: Binary = new Uint8Array(), { stream = false } = {}): string {
    const [text, malformed] = this.#decode(bytesOf(data), !stream);
    if (!malformed || !this.fatal) return text;
    const message = `The encoded data was not valid for encoding ${this.encoding}`;
    throw coded(new TypeError(message), "ERR_ENCODING_INVALID_ENCODED_DATA");
  }
}

export function btoa(value: unknown): string {
  const bytes = native.toBytes(String(value), "latin1");
  if (native.toText(bytes, "latin1") !== String(value))
    throw new DOMException("Invalid character", "InvalidCharacterError");
  return native.toText(bytes, "base64");
}

export function atob(value: unknown): string {
  const padded = String(value).replace(/[\t\n\f\r ]+/g, "");
  const digits = padded.length % 4 === 0 ? padded.replace(/==?$/, "") : padded;
  if (digits.length % 4 === 1 || /[^A-Za-z\d+/]/.test(digits))
    throw new DOMException("Invalid character", "InvalidCharacterError");
  return native.toText(native.toBytes(digits, "base64"), "latin1");
}
