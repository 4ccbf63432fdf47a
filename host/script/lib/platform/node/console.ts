// `console`, which prints to the log.

import { load, output } from "../host.ts";
import { native } from "../native.ts";

const counts = new Map<string, number>();
const starts = new Map<string, number>();

function printer(stream: "stdout" | "stderr", level: string) {
  return (...values: unknown[]): void => {
    const isPlain = values.length === 1 && typeof values[0] === "string";
    const text = isPlain ? values[0] : load<typeof import("../inspect.ts")>("platform/inspect").format(...values);
    output.write(stream, `${text}\n`, level);
  };
}

export const log = printer("stdout", "info");
export const info = log;
export const debug = printer("stdout", "debug");
export const warn = printer("stderr", "warn");
export const error = printer("stderr", "error");

export const console = {
  log,
  info,
  debug,
  warn,
  error,
  dir: (value: unknown) => log(value),
  table: (rows: unknown) => log(rows),
  group: (...label: unknown[]) => void (label.length > 0 && log(...label)),
  groupEnd() {},
  trace: (...values: unknown[]) => error("Trace:", ...values, new Error().stack?.replace("Error", "")),
  assert: (holds: unknown, ...values: unknown[]) => void (holds || error("Assertion failed:", ...values)),
  count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
  time: (label = "default") => void starts.set(label, native.now()),
  timeEnd(label = "default") {
    if (starts.has(label)) log(`${label}: ${(native.now() - starts.get(label)!).toFixed(3)}ms`);
    starts.delete(label);
  },
};

export default console;
