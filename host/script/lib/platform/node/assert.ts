// `node:assert`.

import { inspect, isDeepStrictEqual } from "./util.ts";

type Message = string | Error;

export class AssertionError extends Error {
  name = "AssertionError";
  code = "ERR_ASSERTION";

  constructor({ message, ...details }: { message?: string; actual?: unknown; expected?: unknown }) {
    super(message);
    Object.assign(this, details);
  }
}

export function fail(message: Message = "Failed", details?: object): never {
  throw message instanceof Error ? message : new AssertionError({ message, ...details });
}

export function ok(value: unknown, message: Message = "The expression evaluated to a falsy value"): void {
  if (!value) fail(message, { actual: value, expected: true });
}

function comparing(relation: string, holds: (actual: any, expected: any) => boolean) {
  return [true, false].map((wanted) => (actual: unknown, expected: unknown, message?: Message) => {
    if (holds(actual, expected) === wanted) return;
    fail(message ?? `Expected ${inspect(actual)} ${wanted ? "to" : "not to"} ${relation} ${inspect(expected)}`, {
      actual,
      expected,
    });
  });
}

export const [equal, notEqual] = comparing("equal", (actual, expected) => actual == expected);
export const [strictEqual, notStrictEqual] = comparing("be", Object.is);
export const [deepStrictEqual, notDeepStrictEqual] = comparing("deeply equal", isDeepStrictEqual);
export const [match, doesNotMatch] = comparing("match", (text, pattern) => pattern.test(text));

export function ifError(value: unknown): void {
  if (value !== undefined && value !== null) fail(`ifError got unwanted exception: ${inspect(value)}`);
}

const checks = {
  AssertionError,
  fail,
  ok,
  ifError,
  match,
  doesNotMatch,
  strictEqual,
  notStrictEqual,
  deepStrictEqual,
  notDeepStrictEqual,
};

export const strict = Object.assign(ok.bind(undefined), checks, {
  equal: strictEqual,
  notEqual: notStrictEqual,
  deepEqual: deepStrictEqual,
  notDeepEqual: notDeepStrictEqual,
});

export default Object.assign(ok.bind(undefined), checks, { equal, notEqual, strict });
