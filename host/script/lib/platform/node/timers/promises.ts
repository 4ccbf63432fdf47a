// `node:timers/promises`.

import { aborted } from "../../errors.ts";
import * as timers from "../../timers.ts";

type Options = { signal?: AbortSignal; ref?: boolean };

export function setTimeout<T>(delay?: number, value?: T, { signal, ref = true }: Options = {}): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw aborted(signal);
    const stop = () => {
      timer.close();
      reject(aborted(signal!));
    };
    const timer = timers.setTimeout(() => {
      signal?.removeEventListener("abort", stop);
      resolve(value);
    }, delay);
    if (!ref) timer.unref();
    signal?.addEventListener("abort", stop);
  });
}

export function setImmediate<T>(value?: T): Promise<T> {
  return new Promise((resolve) => timers.setImmediate(resolve, value));
}

export async function* setInterval<T>(delay?: number, value?: T, options?: Options): AsyncGenerator<T | undefined> {
  for (;;) yield await setTimeout(delay, value, options);
}
