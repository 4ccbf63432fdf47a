import { once } from "node:events";
import { PassThrough, Readable, Transform, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { inherits } from "node:util";
import { failure } from "./failure.mjs";

export default {
  async events() {
    const [stream, heard] = [new PassThrough().setEncoding("utf8"), []];
    for (const name of ["data", "end", "close"]) stream.on(name, (chunk) => heard.push(chunk ?? name));
    stream.write(Buffer.from("中").subarray(0, 1));
    stream.end(Buffer.from("中").subarray(1));
    await once(stream, "close");
    return heard;
  },
  async pipeline() {
    let text = "";
    const shout = new Transform({
      transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()),
      flush: (done) => done(null, "!"),
    });
    const slow = new Writable({
      highWaterMark: 1,
      write: (chunk, _, done) => setTimeout(() => done(void (text += chunk))),
    });
    await pipeline(
      Readable.from(["a", "b"]),
      shout,
      async function* (chunks) {
        for await (const chunk of chunks) yield chunk;
      },
      slow,
    );
    return text;
  },
  async backpressure() {
    let made = 0;
    const endless = new Readable({
      read() {
        this.push(Buffer.alloc(1 << 16, ++made));
      },
    });
    endless.pipe(new Writable({ write() {} }));
    await new Promise((resolve) => setTimeout(resolve, 10));
    return made < 10;
  },
  failedPipeline: () =>
    failure(() => pipeline(["a"], new Writable({ write: (_chunk, _, done) => done(new RangeError()) }))),
  olderInheritance() {
    function Older() {
      Readable.call(this, { objectMode: true });
    }
    inherits(Older, Readable);
    Older.prototype._read = function () {
      [{ a: 1 }, 0, null].forEach((chunk) => this.push(chunk));
    };
    return Array.fromAsync(new Older());
  },
  web() {
    const bytes = new ReadableStream({
      start: (controller) => (
        [...Buffer.from("a中")].forEach((byte) => controller.enqueue(Uint8Array.of(byte))),
        controller.close()
      ),
    });
    const twice = new TransformStream({ transform: (text, controller) => controller.enqueue(text + text) });
    return Promise.all(
      bytes
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(twice)
        .tee()
        .map((branch) => Array.fromAsync(branch)),
    );
  },
  async cancelledWeb() {
    let reason;
    const reader = new ReadableStream({
      pull: (controller) => controller.enqueue(1),
      cancel: (why) => (reason = why),
    }).getReader();
    return [(await reader.read()).value, await reader.cancel("enough"), (await reader.read()).done, reason];
  },
  failedWeb: () =>
    failure(() =>
      Array.fromAsync(
        new ReadableStream({
          pull() {
            throw new RangeError();
          },
        }).pipeThrough(new TransformStream()),
      ),
    ),
};
