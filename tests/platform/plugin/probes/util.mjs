import assert from "node:assert";
import util from "node:util";
import { failures } from "./failure.mjs";

class Point {
  x = 1;
  get y() {
    return 2;
  }
}

export default {
  inspect: () =>
    [
      { a: [1, "it's", null], "b-c": { d: { e: { f: 1 } } } },
      new Map([["k", new Set([-0, 2n])]]),
      [new Point(), Point, function named() {}],
      [async () => {}, Symbol("s"), -0],
      [new Date(0), /a/g, Buffer.from("ab")],
      [Uint8Array.of(1), Promise.resolve(1)],
      Object.assign(Object.create(null), { long: "x".repeat(50), other: "y".repeat(50) }),
      { [util.inspect.custom]: () => "custom" },
    ].map((value) => util.inspect(value, { breakLength: 100 })),
  format: () => [
    util.format("%s is %d%% %j %i", "it", "5", { a: 1 }, 2.5, "more", [1]),
    util.format("%s %s", 1),
    util.format(1, "a"),
  ],
  promisify: () =>
    failures(
      util.promisify((done) => done(null, 1)),
      util.promisify((done) => done(new RangeError())),
      () => util.promisify(setTimeout)(1, 2),
    ),
  equality: () =>
    [
      [{ a: [1, NaN] }, { a: [1, NaN] }],
      [{ a: 1 }, { a: "1" }],
      [new Set([{ a: 1 }, 2]), new Set([2, { a: 1 }])],
      [new Map([[1, 2]]), new Map([[1, 3]])],
      [new Date(1), new Date(2)],
      [new Point(), { x: 1 }],
      [Buffer.from("a"), Buffer.from("a")],
    ].map(([one, other]) => util.isDeepStrictEqual(one, other)),
  assert: () =>
    failures(
      () => assert(0),
      () => assert.equal(1, "1"),
      () => assert.strict.equal(1, "1"),
      () => assert.deepStrictEqual([1], [1]),
    ),
  colours: () => util.stripVTControlCharacters("\u001b[1;31mred\u001b[0m"),
};
