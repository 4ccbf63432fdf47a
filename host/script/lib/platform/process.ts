// The global `process`.

import { coded, lacking } from "./errors.ts";
import { load, loop, output } from "./host.ts";
import { machine } from "./machine.ts";
import { native } from "./native.ts";
import { EventEmitter } from "./node/events.ts";

/** The Node whose behaviour the platform follows. Libraries choose their code paths by it. */
const NODE_VERSION = "22.12.0";

function printer(stream: "stdout" | "stderr", fd: number) {
  const write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    output.write(stream, typeof chunk === "string" ? chunk : native.toText(chunk, "utf8"));
    const done = rest.at(-1);
    if (typeof done === "function") queueMicrotask(() => done());
    return true;
  };
  return Object.assign(new EventEmitter(), { write, end() {}, fd, isTTY: false, writable: true });
}

function hrtime([seconds, nanoseconds] = [0, 0]): [number, number] {
  const elapsed = Math.round(native.now() * 1e6) - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}

function memoryUsage() {
  const used = native.heapUsed();
  return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
}

class Process extends EventEmitter {
  env: Record<string, string | undefined> = { ...machine.env };
  platform = machine.platform;
  arch = machine.arch;
  version = `v${NODE_VERSION}`;
  versions = { node: NODE_VERSION };
  release = { name: "node" };
  title = "openclaw";
  execPath = "node";
  argv = ["node", "openclaw"];
  execArgv: string[] = [];
  pid = 1;
  ppid = 0;
  exitCode?: number;
  stdout = printer("stdout", 1);
  stderr = printer("stderr", 2);
  hrtime = Object.assign(hrtime, { bigint: () => BigInt(Math.round(native.now() * 1e6)) });
  memoryUsage = memoryUsage;
  chdir = lacking("process.chdir");
  kill = lacking("process.kill");
  #stdin?: object;

  cwd = () => machine.cwd;
  uptime = () => native.now() / 1000;
  umask = () => 0o022;
  nextTick = (callback: (...args: any[]) => void, ...args: unknown[]) => queueMicrotask(() => callback(...args));
  emitWarning = (warning: string | Error) => output.write("stderr", `${warning}\n`);

  /** Ends the call that it is in, since the instance serves others too. */
  exit = (exitCode = this.exitCode ?? 0): never => {
    throw coded(new Error(`the plugin called process.exit(${exitCode})`), "ERR_PROCESS_EXIT", { exitCode });
  };

  /** Always empty. */
  get stdin(): object {
    return (this.#stdin ??= load<typeof import("./node/stream.ts")>("platform/node/stream").Readable.from([]));
  }

  get [Symbol.toStringTag](): string {
    return "process";
  }
}

export const process = new Process();

loop.notify = (event, ...args) => process.emit(event, ...args);
