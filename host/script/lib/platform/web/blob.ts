// Blobs, files, and the forms that carry them.

import { bytesOf, concat, isBinary } from "../bytes.ts";
import { type Bytes, native } from "../native.ts";
import { Pairs } from "./pairs.ts";

const contents = new WeakMap<Blob, Bytes>();

export function contentOf(blob: Blob): Bytes {
  return contents.get(blob)!;
}

export class Blob {
  size: number;
  type: string;

  constructor(parts: Iterable<unknown> = [], { type = "" } = {}) {
    const chunks = [...parts].map((part) =>
      part instanceof Blob ? contentOf(part) : bytesOf(isBinary(part) ? part : String(part)),
    );
    contents.set(this, concat(chunks));
    this.size = contentOf(this).length;
    this.type = /[^ -~]/.test(type) ? "" : type.toLowerCase();
  }

  slice(start?: number, end?: number, type?: string): Blob {
    return new Blob([contentOf(this).subarray(start, end)], { type });
  }

  async bytes(): Promise<Bytes> {
    return concat([contentOf(this)]);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  async text(): Promise<string> {
    return native.toText(contentOf(this), "utf8");
  }

  stream(): ReadableStream | null {
    return new Response(contentOf(this)).body;
  }

  get [Symbol.toStringTag](): string {
    return this instanceof File ? "File" : "Blob";
  }
}

export class File extends Blob {
  name: string;
  lastModified: number;

  constructor(parts: Iterable<unknown>, name: string, options: { type?: string; lastModified?: number } = {}) {
    super(parts, options);
    this.name = String(name);
    this.lastModified = options.lastModified ?? Date.now();
  }
}

export class FormData extends Pairs<string | File> {
  protected value(value: unknown, filename?: string): string | File {
    if (!(value instanceof Blob)) return String(value);
    return value instanceof File && filename === undefined ? value : new File([value], filename ?? "blob", value);
  }

  get [Symbol.toStringTag](): string {
    return "FormData";
  }
}

/** The form as `multipart/form-data`. */
export function multipart(form: FormData): Blob {
  const boundary = `----form${native.toText(native.random(16), "hex")}`;
  const quote = (name: string) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${value.replace(/\r?\n|\r/g, "\r\n")}\r\n`];
    const type = value.type || "application/octet-stream";
    return [`${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n"];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}
