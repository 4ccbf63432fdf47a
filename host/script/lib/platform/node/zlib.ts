// `node:zlib`, for whole buffers. Its streams give their output at the end.

import { asBuffer, type Buffer } from "../buffer.ts";
import { type Binary, bytesOf, concat } from "../bytes.ts";
import { load } from "../host.ts";
import { type Compression, native } from "../native.ts";

type Options = { level?: number };
type Convert = (data: string | Binary, options?: Options) => Buffer;

export const constants = {
  Z_NO_COMPRESSION: 0,
  Z_BEST_SPEED: 1,
  Z_BEST_COMPRESSION: 9,
  Z_DEFAULT_COMPRESSION: -1,
  Z_SYNC_FLUSH: 2,
};

function compressor(format: Compression): Convert {
  return (data, { level = -1 } = {}) => asBuffer(native.compress(bytesOf(data), format, level < 0 ? 6 : level));
}

function decompressor(format: Compression): Convert {
  return (data) => asBuffer(native.decompress(bytesOf(data), format));
}

function withCallback(convert: Convert) {
  return (data: string | Binary, ...rest: any[]): void => {
    const callback = rest.pop();
    new Promise((resolve) => resolve(convert(data, rest[0]))).then((result) => callback(null, result), callback);
  };
}

function asStream(convert: Convert) {
  return (options?: Options) => {
    const chunks: Uint8Array[] = [];
    return new (load<typeof import("./stream.ts")>("platform/node/stream").Transform)({
      transform(chunk, _encoding, done) {
        chunks.push(chunk);
        done();
      },
      flush: (done) => withCallback(convert)(concat(chunks), options, done),
    });
  };
}

const FORMATS = ["gzip", "zlib", "raw"] as const;
export const [gzipSync, deflateSync, deflateRawSync] = FORMATS.map(compressor);
export const [gunzipSync, inflateSync, inflateRawSync] = FORMATS.map(decompressor);
export const unzipSync: Convert = (data) => (bytesOf(data)[0] === 0x1f ? gunzipSync : inflateSync)(data);

const ALL = [gzipSync, deflateSync, deflateRawSync, gunzipSync, inflateSync, inflateRawSync, unzipSync];
export const [gzip, deflate, deflateRaw, gunzip, inflate, inflateRaw, unzip] = ALL.map(withCallback);
export const [createGzip, createDeflate, createDeflateRaw, createGunzip, createInflate, createInflateRaw, createUnzip] =
  ALL.map(asStream);
