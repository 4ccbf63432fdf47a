// `node:stream`.

import { callable } from "../callable.ts";
import { type Done, Duplex as Base, type Options, prematureClose, Stream as Legacy } from "../streams.ts";

type Chunks = Iterable<unknown> | AsyncIterable<unknown>;

const WAITING = Symbol("waiting");

class Source extends Base {
  writable = false;
  writableFinished = true;

  static from(chunks: Chunks, options?: Options): Source {
    const all: any = typeof chunks === "string" || chunks instanceof Uint8Array ? [chunks] : chunks;
    const iterator = (all[Symbol.asyncIterator] ?? all[Symbol.iterator]).call(all);
    const next = async () => iterator.next();
    return new Source({
      objectMode: true,
      ...options,
      read() {
        next().then(
          ({ done, value }) => this.push(done ? null : value),
          (error) => this.destroy(error),
        );
      },
      destroy: (error, done) => void Promise.resolve(iterator.return?.()).then(() => done(error), done),
    });
  }

  static fromWeb(stream: AsyncIterable<unknown>, options?: Options): Source {
    return Source.from(stream, { objectMode: false, ...options });
  }

  static toWeb(stream: Source): ReadableStream {
    return Reflect.get(ReadableStream, "from")(stream);
  }
}

class Sink extends Base {
  readable = false;
  readableEnded = true;
}

class Converter extends Base {
  /** Finishes the write that is held up until the readers have caught up. */
  [WAITING]?: () => void;

  _transform(chunk: unknown, _encoding: string, done: Done): void {
    done(null, chunk);
  }

  _flush(done: Done): void {
    done();
  }

  _write(chunk: unknown, encoding: string, done: Done): void {
    this._transform(chunk, encoding, (error, result) => {
      if (error) return done(error);
      if (result !== undefined && result !== null) this.push(result);
      if (this.readableLength < this.readableHighWaterMark) done();
      else this[WAITING] = done;
    });
  }

  _read(): void {
    const waiting = this[WAITING];
    this[WAITING] = undefined;
    waiting?.();
  }

  _final(done: Done): void {
    this._flush((error, result) => {
      if (result !== undefined && result !== null) this.push(result);
      if (!error) this.push(null);
      done(error);
    });
  }
}

export type Readable = Source;
export type Writable = Sink;
export const Stream = callable(Legacy);
export const Duplex = callable(Base);
export const Readable = callable(Source);
export const Writable = callable(Sink);
export const Transform = callable(Converter);
export const PassThrough = Transform;

/** Calls back once every side of the stream that is asked about is done, or when it fails. */
export function finished(stream: Base, ...rest: any[]): () => void {
  const callback: Done = rest.pop();
  const { readable = true, writable = true } = rest[0] ?? {};
  let isReported = false;
  const report = (error?: Error | null) => {
    if (!isReported) callback(error ?? undefined);
    isReported = true;
  };
  const check = () => {
    if (stream.errored) report(stream.errored);
    else if ((!readable || stream.readableEnded) && (!writable || stream.writableFinished)) report();
    else if (stream.closed) report(prematureClose());
  };
  stream.on("error", report).on("end", check).on("finish", check).on("close", check);
  queueMicrotask(check);
  return () => void (isReported = true);
}

/** Takes a source, then streams or functions that take what came before, and then a callback. */
export function pipeline(...stages: any[]): Base {
  const callback: Done = stages.pop();
  const streams: Base[] = [];
  let isReported = false;
  const report: Done = (error, value) => {
    if (isReported) return;
    isReported = true;
    if (error) for (const stream of streams) stream.destroy(error);
    callback(error, value);
  };
  return (Array.isArray(stages[0]) && stages.length === 1 ? stages[0] : stages).reduce(
    (before: any, stage: any, index: number, all: unknown[]) => {
      const made = typeof stage === "function" ? stage(before) : stage;
      if (made instanceof Promise) return made.then((value) => report(undefined, value), report);
      const stream: Base = made.pipe ? made : Source.from(made);
      const isLast = index === all.length - 1;
      streams.push(stream);
      finished(
        stream,
        { readable: !isLast, writable: index > 0 },
        (error?: Error) => (error || isLast) && report(error),
      );
      return before && stream === stage ? before.pipe(stream) : stream;
    },
    undefined,
  );
}

function promised(action: (...args: any[]) => unknown) {
  return (...args: unknown[]) =>
    new Promise((resolve, reject) =>
      action(...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value))),
    );
}

export const promises = { finished: promised(finished), pipeline: promised(pipeline) };

const members = { Stream, Duplex, Readable, Writable, Transform, PassThrough, finished, pipeline, promises };
export default Object.assign(Stream, members) as object;
