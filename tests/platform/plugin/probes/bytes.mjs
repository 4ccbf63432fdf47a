import crypto from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { failures } from "./failure.mjs";

const TEXT = "a中😀é";
const ENCODINGS = ["utf8", "UTF-16LE", "latin1", "ascii", "hex", "base64", "base64url"];
const hex = (bytes) => Buffer.from(bytes).toString("hex");

export default {
  toText: () => ENCODINGS.map((encoding) => Buffer.from(TEXT).toString(encoding)),
  fromText: () => ENCODINGS.map((encoding) => hex(Buffer.from("4a6f-_\n/zQ=", encoding))),
  illFormed: () => [hex("\ud83d"), Buffer.from([0xff, 0x41, 0xe4]).toString()],
  kinds() {
    const part = Buffer.from("abcd").slice(1, 3);
    return [
      part instanceof Buffer,
      part instanceof Uint8Array,
      part.constructor.name,
      part.constructor.isBuffer(part),
      part,
      Buffer.isBuffer(new Uint8Array()),
    ];
  },
  sharing() {
    const whole = Buffer.from("abcd");
    const copy = Buffer.from(whole);
    whole.subarray(1, 3).fill("x");
    return [String(whole), String(copy), String(Buffer.concat([whole, copy], 6)), Buffer.byteLength(TEXT)];
  },
  fill: () => [String(Buffer.alloc(7, "abc")), String(Buffer.from("-----------").fill("ab", 1, 10))],
  search() {
    const bytes = Buffer.from("abcabc");
    return [
      bytes.indexOf("ca"),
      bytes.indexOf("bc", 2),
      bytes.lastIndexOf("ab"),
      bytes.includes("cb"),
      bytes.compare(Buffer.from("abd")),
    ];
  },
  numbers() {
    const bytes = Buffer.alloc(20);
    bytes.writeDoubleBE(1.5, bytes.writeIntLE(-2, bytes.writeUInt16BE(258), 3));
    return [hex(bytes), bytes.readUint32LE(), bytes.readIntLE(2, 3), bytes.readBigUInt64BE(5), bytes.write(TEXT, 15)];
  },
  wrongUse: () =>
    failures(
      () => Buffer.from(1),
      () => Buffer.from("a", "no"),
      () => Buffer.alloc(1).readInt16BE(),
      () => atob("a"),
      () => btoa("中"),
    ),
  base64: () => [btoa("é\0"), atob(" 6Q A= ")],
  decoders() {
    const bytes = new TextEncoder().encode(`\ufeff${TEXT}`);
    const [web, node] = [new TextDecoder(), new StringDecoder()];
    const pieces = [...bytes].map((byte) => Uint8Array.of(byte));
    return [
      pieces.map((piece) => web.decode(piece, { stream: true })),
      pieces.map((piece) => node.write(piece)).join(""),
    ];
  },
  otherCharsets: () => [new TextDecoder("gbk").decode(Uint8Array.of(0xd6, 0xd0)), new TextDecoder("latin1").encoding],
  badText: () =>
    failures(
      () => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xff)),
      () => new TextDecoder("no"),
    ),
  hashes: () =>
    ["md5", "sha1", "sha224", "SHA256", "sha384", "sha512"].map((name) =>
      crypto.createHash(name).update("a").update(Buffer.from(TEXT)).digest("base64"),
    ),
  hmac: () => ["", "key", "k".repeat(200)].map((key) => crypto.createHmac("sha256", key).update(TEXT).digest("hex")),
  async subtle() {
    const { subtle } = crypto.webcrypto;
    const data = Buffer.from(TEXT);
    const key = await subtle.importKey("raw", data, { name: "HMAC", hash: "SHA-1" }, false, ["sign", "verify"]);
    const signature = await subtle.sign("HMAC", key, data);
    const verdicts = [
      await subtle.verify("HMAC", key, signature, data),
      await subtle.verify("HMAC", key, signature, data.slice(1)),
    ];
    return [hex(await subtle.digest("SHA-256", data)), hex(signature), verdicts];
  },
  random: () => [
    /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()),
    crypto.randomBytes(100_000).length,
    crypto.randomBytes(16).equals(crypto.randomBytes(16)),
    [...new Set(Array.from({ length: 200 }, () => crypto.randomInt(3, 6)))].sort(),
  ],
  secrets: () =>
    failures(...["ab", "ac", "a"].map((other) => () => crypto.timingSafeEqual(Buffer.from("ab"), Buffer.from(other)))),
  compression: async () => [
    String(zlib.gunzipSync(Buffer.from("H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA==", "base64"))),
    String(await promisify(zlib.inflate)(zlib.deflateSync(TEXT))),
  ],
};
