// The web's streams, counted in chunks. There are no byte streams with buffers of the reader's own.

type Result<T> = { done: false; value: T } | { done: true; value: undefined };
type Controller<T> = { enqueue(chunk: T): void; close(): void; error(reason: unknown): void; desiredSize: number };
type Source<T> = {
  start?(controller: Controller<T>): unknown;
  pull?(controller: Controller<T>): unknown;
  cancel?(reason: unknown): unknown;
};
type Sink<T> = {
  start?(controller: object): unknown;
  write?(chunk: T, controller: object): unknown;
  close?(): unknown;
  abort?(reason: unknown): unknown;
};
type Transforming<T> = { enqueue(chunk: T): void; error(reason: unknown): void; terminate(): void };
type Transformer<In, Out> = {
  start?(controller: Transforming<Out>): unknown;
  transform?(chunk: In, controller: Transforming<Out>): unknown;
  flush?(controller: Transforming<Out>): unknown;
};
type PipeOptions = { preventClose?: boolean; preventAbort?: boolean; preventCancel?: boolean; signal?: AbortSignal };

const DONE = { done: true, value: undefined } as const;

function ignore(): void {}

/** A promise that need not be listened to. */
function outcome(): PromiseWithResolvers<void> {
  const resolvers = Promise.withResolvers<void>();
  resolvers.promise.catch(ignore);
  return resolvers;
}

function lock(stream: { locked: boolean }): () => void {
  if (stream.locked) throw new TypeError("Invalid state: the stream is locked");
  stream.locked = true;
  return () => void (stream.locked = false);
}

export class ReadableStream<T = unknown> {
  locked = false;
  #source: Source<T>;
  #controller: Controller<T>;
  #chunks: T[] = [];
  #reads: ((result: Result<T> | Promise<Result<T>>) => void)[] = [];
  #closed = outcome();
  #hasEnded = false;
  /** Whether `start` or `pull` is under way, and whether another pull was wanted meanwhile. */
  #isBusy = true;
  #pullsAgain = true;

  constructor(source: Source<T> = {}, { highWaterMark = 1 } = {}) {
    const room = () => highWaterMark - this.#chunks.length;
    this.#source = source;
    this.#controller = {
      enqueue: (value) => {
        if (this.#hasEnded) throw new TypeError("Invalid state: the stream is closed");
        this.#chunks.push(value);
        this.#advance();
      },
      close: () => {
        this.#hasEnded = true;
        this.#advance();
      },
      error: (reason) => {
        this.#closed.reject(reason);
        this.#chunks = [];
        this.#controller.close();
      },
      get desiredSize() {
        return room();
      },
    };
    this.#await(source.start?.(this.#controller));
  }

  static from<T>(chunks: Iterable<T> | AsyncIterable<T>): ReadableStream<T> {
    const iterator =
      Symbol.asyncIterator in Object(chunks)
        ? (chunks as AsyncIterable<T>)[Symbol.asyncIterator]()
        : (chunks as Iterable<T>)[Symbol.iterator]();
    const pull = async (controller: Controller<T>) => {
      const { done, value } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(value);
    };
    return new ReadableStream({ pull, cancel: () => iterator.return?.() }, { highWaterMark: 0 });
  }

  #await(work: unknown): void {
    Promise.resolve(work).then(() => {
      this.#isBusy = false;
      if (this.#pullsAgain) this.#advance();
    }, this.#controller.error);
  }

  /** Answers the reads that it can, and pulls if more is wanted. */
  #advance(): void {
    while (this.#reads.length > 0 && this.#chunks.length > 0) {
      this.#reads.shift()!({ done: false, value: this.#chunks.shift()! });
    }
    if (this.#hasEnded && this.#chunks.length === 0) {
      this.#closed.resolve();
      for (const answer of this.#reads.splice(0)) answer(this.#closed.promise.then(() => DONE));
    }
    if (this.#hasEnded || (this.#reads.length === 0 && this.#controller.desiredSize <= 0)) return;
    this.#pullsAgain = this.#isBusy;
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#await(new Promise((resolve) => resolve(this.#source.pull?.(this.#controller))));
  }

  async cancel(reason?: unknown): Promise<void> {
    const hadEnded = this.#hasEnded;
    this.#chunks = [];
    this.#controller.close();
    if (!hadEnded) await this.#source.cancel?.(reason);
  }

  getReader() {
    const read = () =>
      new Promise<Result<T>>((resolve) => {
        this.#reads.push(resolve);
        this.#advance();
      });
    return {
      releaseLock: lock(this),
      read,
      cancel: (reason?: unknown) => this.cancel(reason),
      closed: this.#closed.promise,
    };
  }

  async *values({ preventCancel = false } = {}): AsyncGenerator<T> {
    const reader = this.getReader();
    try {
      for (let result; !(result = await reader.read()).done;) yield result.value;
    } finally {
      reader.releaseLock();
      if (!preventCancel) await this.cancel();
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<T> {
    return this.values();
  }

  tee(): ReadableStream<T>[] {
    const reader = this.getReader();
    const open = new Set<Controller<T>>();
    const pull = () =>
      reader.read().then(
        ({ done, value }) => open.forEach((branch) => (done ? branch.close() : branch.enqueue(value))),
        (reason) => open.forEach((branch) => branch.error(reason)),
      );
    return [0, 1].map(() => {
      let own: Controller<T>;
      const cancel = (reason: unknown) => open.delete(own) && open.size === 0 && this.cancel(reason);
      return new ReadableStream<T>(
        { start: (controller) => open.add((own = controller)), pull, cancel },
        { highWaterMark: 0 },
      );
    });
  }

  async pipeTo(destination: WritableStream<T>, options: PipeOptions = {}): Promise<void> {
    const writer = destination.getWriter();
    const stop = () => void this.cancel(options.signal?.reason).catch(ignore);
    options.signal?.addEventListener("abort", stop);
    try {
      options.signal?.throwIfAborted();
      for await (const chunk of this.values(options)) await writer.write(chunk);
      options.signal?.throwIfAborted();
      if (!options.preventClose) await writer.close();
    } catch (reason) {
      if (!options.preventAbort) await writer.abort(reason);
      throw reason;
    } finally {
      options.signal?.removeEventListener("abort", stop);
      writer.releaseLock();
    }
  }

  pipeThrough<Out>(pair: { writable: WritableStream<T>; readable: ReadableStream<Out> }, options?: PipeOptions) {
    this.pipeTo(pair.writable, options).catch(ignore);
    return pair.readable;
  }

  get [Symbol.toStringTag](): string {
    return "ReadableStream";
  }
}

export class WritableStream<T = unknown> {
  locked = false;
  #sink: Sink<T>;
  #closed = outcome();
  #controller = { error: (reason: unknown) => void this.#after(() => Promise.reject(reason)) };
  /** The end of a chain of all that was asked of the sink. One failure fails the rest. */
  #last: Promise<unknown>;

  constructor(sink: Sink<T> = {}) {
    this.#sink = sink;
    this.#last = Promise.resolve(sink.start?.(this.#controller));
  }

  #after(step: () => unknown): Promise<void> {
    const done = this.#last.then(step).then(ignore);
    done.catch(this.#closed.reject);
    return (this.#last = done);
  }

  close(): Promise<void> {
    return this.#after(() => this.#sink.close?.()).then(this.#closed.resolve);
  }

  async abort(reason?: unknown): Promise<void> {
    this.#controller.error(reason);
    await this.#sink.abort?.(reason);
  }

  getWriter() {
    const last = () => this.#last;
    return {
      releaseLock: lock(this),
      write: (chunk: T) => this.#after(() => this.#sink.write?.(chunk, this.#controller)),
      close: () => this.close(),
      abort: (reason?: unknown) => this.abort(reason),
      closed: this.#closed.promise,
      desiredSize: 1,
      get ready() {
        return last();
      },
    };
  }
}

export class TransformStream<In = unknown, Out = In> {
  readable: ReadableStream<Out>;
  writable: WritableStream<In>;

  constructor(transformer: Transformer<In, Out> = {}) {
    let output!: Controller<Out>;
    /** Settles when the reader wants more, or has left. */
    let demand = outcome();
    const cancel = (reason: unknown) => demand.reject(reason);
    this.readable = new ReadableStream<Out>({
      start: (given) => (output = given),
      pull: () => demand.resolve(),
      cancel,
    });
    const controller = { enqueue: output.enqueue, error: output.error, terminate: output.close };
    const write = async (chunk: In) => {
      if (output.desiredSize <= 0) await (demand = outcome()).promise;
      if (transformer.transform) await transformer.transform(chunk, controller);
      else output.enqueue(chunk as unknown as Out);
    };
    const close = async () => {
      await transformer.flush?.(controller);
      output.close();
    };
    const fail = (reason: unknown) => {
      output.error(reason);
      throw reason;
    };
    this.writable = new WritableStream<In>({
      start: () => transformer.start?.(controller),
      write: (chunk) => write(chunk).catch(fail),
      close: () => close().catch(fail),
      abort: output.error,
    });
  }
}

export class TextDecoderStream extends TransformStream<BufferSource, string> {
  constructor(label?: string, options?: TextDecoderOptions) {
    const decoder = new TextDecoder(label, options);
    const pass = (text: string, controller: Transforming<string>) => text && controller.enqueue(text);
    super({
      transform: (chunk, controller) => pass(decoder.decode(chunk, { stream: true }), controller),
      flush: (controller) => pass(decoder.decode(), controller),
    });
  }
}

export class TextEncoderStream extends TransformStream<string, Uint8Array> {
  constructor() {
    super({ transform: (text, controller) => controller.enqueue(new TextEncoder().encode(text)) });
  }
}
