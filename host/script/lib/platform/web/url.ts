// URLs and their query strings.

import { coded } from "../errors.ts";
import { native } from "../native.ts";
import { byName, CHANGED, PAIRS, Pairs } from "./pairs.ts";

/** In the order that the engine gives them. */
const PARTS = "href protocol username password host hostname port pathname search hash origin".split(" ");

export class URLSearchParams extends Pairs<string> {
  constructor(init: unknown = "") {
    super();
    if (typeof init === "object") this.fill(init ?? []);
    else this[PAIRS] = native.parseQuery(String(init).replace(/^\?/, ""));
  }

  protected value(value: unknown): string {
    return String(value);
  }

  get size(): number {
    return this[PAIRS].length;
  }

  sort(): void {
    this[PAIRS].sort(byName);
    this[CHANGED]?.();
  }

  toString(): string {
    return this[PAIRS].map(([name, value]) => `${native.encodeQuery(name)}=${native.encodeQuery(value)}`).join("&");
  }

  get [Symbol.toStringTag](): string {
    return "URLSearchParams";
  }
}

function parse(input: unknown, base?: unknown): string[] {
  const parts = native.parseUrl(input, base);
  if (!parts) throw coded(new TypeError("Invalid URL"), "ERR_INVALID_URL", { input: String(input) });
  return parts;
}

export class URL {
  declare href: string;
  declare search: string;
  #parts: string[];
  #query?: URLSearchParams;

  static {
    PARTS.forEach((part, index) => {
      function get(this: URL) {
        return this.#parts[index];
      }
      function set(this: URL, value: unknown) {
        this.#parts = part === "href" ? parse(value) : (native.changeUrl(this.href, part, value) ?? this.#parts);
        if (this.#query) this.#query[PAIRS] = native.parseQuery(this.search.slice(1));
      }
      Object.defineProperty(this.prototype, part, { get, set, enumerable: true, configurable: true });
    });
  }

  constructor(input: unknown, base?: unknown) {
    this.#parts = parse(input, base);
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return native.parseUrl(input, base) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  get searchParams(): URLSearchParams {
    if (this.#query) return this.#query;
    const query = new URLSearchParams(this.search);
    Object.defineProperty(query, CHANGED, { value: () => (this.search = String(query)) });
    return (this.#query = query);
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }

  get [Symbol.toStringTag](): string {
    return "URL";
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.href;
  }
}
