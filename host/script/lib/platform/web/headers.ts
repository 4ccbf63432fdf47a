// The headers of a request or a response.

import { byName, PAIRS, Pairs } from "./pairs.ts";

export class Headers extends Pairs<string> {
  constructor(init?: object) {
    super();
    this.fill(init ?? []);
  }

  protected name(name: string): string {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new TypeError(`"${name}" is an invalid header name`);
    return String(name).toLowerCase();
  }

  protected value(value: unknown): string {
    const text = String(value).trim();
    // The value is not shown, since it is often a key.
    if (/[\r\n]/.test(text)) throw new TypeError("a header's value cannot have a line break in it");
    return text;
  }

  get(name: string): string | null {
    const values = this.getAll(name);
    return values.length > 0 ? values.join(", ") : null;
  }

  getSetCookie(): string[] {
    return this.getAll("set-cookie");
  }

  /** In order of name, with repeats joined. Cookies cannot be joined. */
  entries(): ArrayIterator<[string, string]> {
    const joined: [string, string][] = [];
    for (const [name, value] of this[PAIRS].toSorted(byName)) {
      const last = joined.at(-1);
      if (last?.[0] === name && name !== "set-cookie") last[1] += `, ${value}`;
      else joined.push([name, value]);
    }
    return joined.values();
  }

  get [Symbol.toStringTag](): string {
    return "Headers";
  }
}
