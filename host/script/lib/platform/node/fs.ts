// `node:fs`, with the forms that take a callback.

import * as files from "../files/sync.ts";
import { load } from "../host.ts";
import { Buffer } from "../buffer.ts";
import * as withPromises from "./fs/promises.ts";

export const {
  accessSync, appendFileSync, chmodSync, closeSync, constants, copyFileSync, cpSync, Dirent, existsSync, fstatSync,
  fsyncSync, linkSync, lstatSync, mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, readlinkSync, readSync,
  realpathSync, renameSync, rmdirSync, rmSync, Stats, statSync, truncateSync, unlinkSync, utimesSync, writeFileSync,
  writeSync, fsyncSync: fdatasyncSync, truncateSync: ftruncateSync,
} = files;

export const promises = { ...withPromises };

type StreamOptions = { flags?: string; encoding?: string; start?: number; end?: number; highWaterMark?: number };

function withCallback(action: (...args: any[]) => unknown) {
  return (...args: any[]): void => {
    const callback = typeof args.at(-1) === "function" ? args.pop() : () => {};
    let result: unknown[];
    try {
      result = [null, action(...args), ...(action === readSync || action === writeSync ? [args[1]] : [])];
    } catch (error) {
      result = [error];
    }
    queueMicrotask(() => callback(...result));
  };
}

export const [
  access, appendFile, chmod, close, copyFile, cp, fstat, fsync, ftruncate, link, lstat, mkdir, mkdtemp, open, read,
  readdir, readFile, readlink, realpath, rename, rm, rmdir, stat, truncate, unlink, utimes, write, writeFile,
] = [
  accessSync, appendFileSync, chmodSync, closeSync, copyFileSync, cpSync, fstatSync, fsyncSync, truncateSync, linkSync,
  lstatSync, mkdirSync, mkdtempSync, openSync, readSync, readdirSync, readFileSync, readlinkSync, realpathSync,
  renameSync, rmSync, rmdirSync, statSync, truncateSync, unlinkSync, utimesSync, writeSync, writeFileSync,
].map(withCallback);
Object.assign(realpath, { native: realpath });

export function exists(path: files.Path, callback: (exists: boolean) => void): void {
  queueMicrotask(() => callback(existsSync(path)));
}

function streams() {
  return load<typeof import("./stream.ts")>("platform/node/stream");
}

export function createReadStream(path: files.Path, options: StreamOptions | string = {}) {
  const {
    encoding,
    start = 0,
    end = Infinity,
    highWaterMark = 1 << 16,
  } = typeof options === "string" ? ({ encoding: options } as StreamOptions) : options;
  function* chunks() {
    const fd = openSync(path);
    try {
      for (let at = start; ;) {
        const chunk = Buffer.alloc(Math.min(highWaterMark, end + 1 - at));
        const length = readSync(fd, chunk, 0, chunk.length, at);
        if (length === 0) return;
        at += length;
        yield chunk.subarray(0, length);
      }
    } finally {
      closeSync(fd);
    }
  }
  return Object.assign(streams().Readable.from(chunks(), { objectMode: false, encoding }), { path });
}

export function createWriteStream(path: files.Path, { flags = "w" }: StreamOptions = {}) {
  let fd: number | undefined;
  const stream = new (streams().Writable)({
    write: (chunk, _encoding, done) => write(fd, chunk, done),
    destroy: (error, done) => (fd === undefined ? done(error) : close(fd, () => done(error))),
  });
  try {
    fd = openSync(path, flags);
    queueMicrotask(() => stream.emit("open", fd));
  } catch (error) {
    stream.destroy(error as Error);
  }
  return Object.assign(stream, { path, close: stream.end });
}
