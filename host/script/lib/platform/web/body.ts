// The body of a request or a response. It becomes a stream only if it is asked for as one.

import { bytesOf, concat, isBinary } from "../bytes.ts";
import { unsupported } from "../errors.ts";
import { load } from "../host.ts";
import { type Bytes, native } from "../native.ts";
import { Headers } from "./headers.ts";

/** Bytes that arrive piece by piece, until `read` gives none. */
export class Source {
  read: () => Promise<Uint8Array | undefined>;
  cancel: () => unknown;

  constructor(read: Source["read"], cancel: Source["cancel"] = () => {}) {
    this.read = read;
    this.cancel = cancel;
  }
}

/** Hands the body over, to make another request or response with. */
export const TAKE = Symbol("take");

type Content = Uint8Array | Source | ReadableStream | null;

function extract(init: any): [Content, type?: string] {
  if (init === undefined || init === null || init instanceof Source) return [init ?? null];
  if (isBinary(init)) return [concat([bytesOf(init)])];
  const tag = init[Symbol.toStringTag];
  if (tag === "URLSearchParams") return [bytesOf(String(init)), "application/x-www-form-urlencoded;charset=UTF-8"];
  if (tag === "FormData" || tag === "Blob" || tag === "File") {
    const { contentOf, multipart } = load<typeof import("./blob.ts")>("platform/web/blob");
    const blob = tag === "FormData" ? multipart(init) : init;
    return [contentOf(blob), blob.type];
  }
  if (tag === "ReadableStream") return [init];
  return init[Symbol.asyncIterator] ? [sourceOf(init)] : [bytesOf(String(init)), "text/plain;charset=UTF-8"];
}

function sourceOf(content: Exclude<Content, null> | AsyncIterable<Uint8Array | string>): Source {
  if (content instanceof Source) return content;
  const chunks = content instanceof Uint8Array ? [content].values() : content[Symbol.asyncIterator]();
  const read = async () => {
    const { done, value } = await chunks.next();
    return done ? undefined : bytesOf(value);
  };
  return new Source(read, () => chunks.return?.(undefined));
}

export class Body {
  headers: Headers;
  #content: Content;
  #isUsed = false;

  constructor(init: unknown, headers?: object) {
    const [content, type] = extract(init);
    this.#content = content;
    this.headers = new Headers(headers);
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  get bodyUsed(): boolean {
    return this.#isUsed;
  }

  get body(): ReadableStream | null {
    if (this.#content === null || this.#content instanceof ReadableStream) return this.#content;
    const source = sourceOf(this.#content);
    const pull = async (controller: ReadableStreamDefaultController) => {
      // After a clone, the stream is the two bodies' common source, and no longer this one's content.
      if (this.#content === stream) this.#isUsed = true;
      const chunk = await source.read();
      if (chunk) controller.enqueue(chunk);
      else controller.close();
    };
    const stream = new ReadableStream({ pull, cancel: () => void source.cancel() }, { highWaterMark: 0 });
    return (this.#content = stream);
  }

  /** With `keep`, both this and the taker can read it. */
  [TAKE](keep = false): Content {
    if (this.#isUsed) throw new TypeError("Body is unusable: Body has already been read");
    this.#isUsed = !keep && this.#content !== null;
    if (!keep || this.#content === null || this.#content instanceof Uint8Array) return this.#content;
    const [kept, given] = this.body!.tee();
    this.#content = kept;
    return given;
  }

  async bytes(): Promise<Bytes> {
    const content = this[TAKE]() ?? new Uint8Array();
    if (content instanceof Uint8Array) return concat([content]);
    const [source, chunks] = [sourceOf(content), [] as Uint8Array[]];
    for (let chunk; (chunk = await source.read());) chunks.push(chunk);
    return concat(chunks);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    const text = native.toText(await this.bytes(), "utf8");
    return text.startsWith("\ufeff") ? text.slice(1) : text;
  }

  async json(): Promise<any> {
    return JSON.parse(await this.text());
  }

  async blob(): Promise<Blob> {
    return new Blob([await this.bytes()], { type: this.headers.get("content-type") ?? "" });
  }

  async formData(): Promise<FormData> {
    if (this.headers.get("content-type")?.startsWith("multipart/")) throw unsupported("Reading multipart/form-data");
    const form = new FormData();
    for (const [name, value] of native.parseQuery(await this.text())) form.append(name, value);
    return form;
  }
}
