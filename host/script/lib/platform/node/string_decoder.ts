// `node:string_decoder`: decodes bytes piece by piece, and holds back a character that is not yet whole.

import { bytesOf, concat, encodingOf } from "../bytes.ts";
import { type Decode, type Encoding, native } from "../native.ts";

export class StringDecoder {
  encoding: Encoding;
  #decode?: Decode;
  #held: Uint8Array = new Uint8Array();

  constructor(encoding?: string) {
    this.encoding = encodingOf(encoding);
    if (this.encoding.startsWith("utf")) this.#decode = native.decoder(this.encoding.replace("utf", "utf-"), true)![1];
  }

  write(chunk: string | Uint8Array): string {
    return typeof chunk === "string" ? chunk : this.#text(bytesOf(chunk), false);
  }

  end(chunk: string | Uint8Array = ""): string {
    return this.write(chunk) + this.#text(new Uint8Array(), true);
  }

  #text(chunk: Uint8Array, isLast: boolean): string {
    if (this.#decode) return this.#decode(chunk, isLast)[0];
    const bytes = concat([this.#held, chunk]);
    const whole = bytes.length - (this.encoding.startsWith("base64") && !isLast ? bytes.length % 3 : 0);
    this.#held = bytes.subarray(whole);
    return native.toText(bytes.subarray(0, whole), this.encoding);
  }
}
