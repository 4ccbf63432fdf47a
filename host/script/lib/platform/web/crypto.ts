// The web's `crypto`: random values, hashes and HMAC.

import { type Binary, bytesOf, concat } from "../bytes.ts";
import { lacking, unsupported } from "../errors.ts";
import { type Bytes, native } from "../native.ts";

type Algorithm = string | { name: string; hash?: Algorithm };

const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];
const LACKING = "decrypt deriveBits deriveKey encrypt exportKey generateKey unwrapKey wrapKey".split(" ");
const secrets = new WeakMap<object, { hash: string; key: Bytes }>();

function nameOf(algorithm: Algorithm): string {
  return typeof algorithm === "string" ? algorithm : algorithm.name;
}

/** The engine's name for a hash, from any of the ways to spell it. */
export function hashNamed(algorithm: Algorithm): string {
  const name = nameOf(algorithm)
    .toLowerCase()
    .replace(/^rsa-|-/g, "");
  if (!HASHES.includes(name)) throw unsupported(`The hash ${nameOf(algorithm)}`);
  return name;
}

export function getHashes(): string[] {
  return [...HASHES];
}

export function isSameSecret(one: Uint8Array, other: Uint8Array): boolean {
  return (
    one.length === other.length && one.reduce((differences, byte, at) => differences | (byte ^ other[at]), 0) === 0
  );
}

export function getRandomValues<T extends ArrayBufferView>(array: T): T {
  bytesOf(array).set(native.random(array.byteLength));
  return array;
}

export function randomUUID(): string {
  const bytes = native.random(16);
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = native.toText(bytes, "hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

function hmac(handle: object, data: Binary): Bytes {
  const { hash, key } = secrets.get(handle)!;
  return native.digest(hash, bytesOf(data), key);
}

export const subtle = {
  ...Object.fromEntries(LACKING.map((name) => [name, lacking(`crypto.subtle.${name}`)])),
  digest: async (algorithm: Algorithm, data: Binary) => native.digest(hashNamed(algorithm), bytesOf(data)).buffer,
  sign: async (_algorithm: Algorithm, handle: object, data: Binary) => hmac(handle, data).buffer,
  verify: async (_algorithm: Algorithm, handle: object, signature: Binary, data: Binary) =>
    isSameSecret(hmac(handle, data), bytesOf(signature)),

  async importKey(format: string, key: Binary, algorithm: Algorithm, extractable: boolean, usages: string[]) {
    if (format !== "raw" || typeof algorithm === "string" || algorithm.name.toUpperCase() !== "HMAC") {
      throw unsupported(`A ${format} key for ${nameOf(algorithm)}`);
    }
    const handle = { type: "secret", algorithm, extractable, usages };
    secrets.set(handle, { hash: hashNamed(algorithm.hash!), key: concat([bytesOf(key)]) });
    return handle;
  },
};

export const crypto = { getRandomValues, randomUUID, subtle };
