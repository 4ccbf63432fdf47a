// `node:child_process`. The host runs each command to its end, under exec policy, so output arrives all at once.

import { Buffer } from "../buffer.ts";
import { type Binary, bytesOf } from "../bytes.ts";
import { aborted, coded } from "../errors.ts";
import { ask, load, output, request } from "../host.ts";
import { machine } from "../machine.ts";
import { native } from "../native.ts";
import { process } from "../process.ts";
import { setImmediate } from "../timers.ts";
import { EventEmitter } from "./events.ts";
import { resolve } from "./path.ts";

type Options = {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string | Binary;
  timeout?: number;
  shell?: boolean | string;
  encoding?: string | null;
  signal?: AbortSignal;
  stdio?: string | unknown[];
};
type Outcome = { code: number | null; stdout: string; stderr: string };
type Callback = (error: Error | null, stdout: string | Buffer, stderr: string | Buffer) => void;
/** A program and its arguments as a line of shell, with whatever else was passed beside them. */
type Job = { file: string; command: string; options: Options; callback?: Callback };

/** The shell's exit code for a program that it cannot find. */
const NOT_FOUND = 127;

function quote(word: unknown): string {
  const text = String(word);
  return /^[\w%+,./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function jobOf(file: string, rest: any[], defaults?: Options): Job {
  const options = { ...defaults, ...rest.find((arg) => typeof arg === "object" && arg && !Array.isArray(arg)) };
  if (defaults?.shell) options.shell = true;
  const words = [file, ...(rest.find(Array.isArray) ?? [])];
  const command = (options.shell ? words : words.map(quote)).join(" ");
  return { file, command, options, callback: rest.find((arg) => typeof arg === "function") };
}

function payloadOf({ command, options }: Job, input = options.input): object {
  const changed = Object.entries(options.env ?? process.env).filter(
    ([name, value]) => value !== undefined && value !== machine.env[name],
  );
  return {
    command,
    cwd: options.cwd ? resolve(options.cwd) : undefined,
    env: changed.length > 0 ? Object.fromEntries(changed.map(([name, value]) => [name, String(value)])) : undefined,
    input: input ? native.toText(bytesOf(input), "utf8") : undefined,
    timeoutMs: options.timeout ? Math.ceil(options.timeout) : undefined,
  };
}

function checked({ file, options }: Job, outcome: Outcome): Outcome {
  if (outcome.code === NOT_FOUND && !options.shell) {
    throw coded(new Error(`spawn ${file} ENOENT`), "ENOENT", { errno: -2, syscall: `spawn ${file}`, path: file });
  }
  for (const [fd, stream] of [
    [1, "stdout"],
    [2, "stderr"],
  ] as const) {
    const how = Array.isArray(options.stdio) ? options.stdio[fd] : options.stdio;
    if (how === "inherit" && outcome[stream]) output.write(stream, outcome[stream]);
  }
  return outcome;
}

function encoded(text: string, { encoding }: Options): string | Buffer {
  return encoding && encoding !== "buffer" ? Buffer.from(text).toString(encoding) : Buffer.from(text);
}

function failure({ command }: Job, stderr: unknown, details: object): Error {
  return Object.assign(new Error(`Command failed: ${command}\n${stderr}`), { cmd: command }, details);
}

export class ChildProcess extends EventEmitter {
  pid = 2;
  exitCode: number | null = null;
  signalCode: string | null = null;
  killed = false;
  stdin;
  stdout;
  stderr;
  #controller = new AbortController();
  #job: Job;
  #input: Uint8Array[] = [];
  #hasStarted = false;

  constructor(job: Job) {
    super();
    const { Readable, Writable } = load<typeof import("./stream.ts")>("platform/node/stream");
    this.#job = job;
    this.stdout = new Readable({ read() {} });
    this.stderr = new Readable({ read() {} });
    this.stdin = new Writable({
      write: (chunk, _encoding, done) => {
        this.#input.push(chunk);
        done(this.#hasStarted ? coded(new Error("a command gets its input only as it starts"), "EPIPE") : null);
      },
    });
    // A turn later, so that what is written to it meanwhile goes along.
    setImmediate(() => this.#run());
  }

  async #run(): Promise<void> {
    const { options } = this.#job;
    const signal = AbortSignal.any([this.#controller.signal, ...(options.signal ? [options.signal] : [])]);
    let outcome: Outcome = { code: null, stdout: "", stderr: "" };
    let problem: unknown;
    this.#hasStarted = true;
    try {
      const input = this.#input.length > 0 ? Buffer.concat(this.#input) : undefined;
      const running = request<Outcome>("exec", payloadOf(this.#job, input), { signal });
      queueMicrotask(() => this.emit("spawn"));
      outcome = checked(this.#job, (await running).value);
      // The host ended it, at its time limit.
      if (outcome.code === null) this.kill();
    } catch (error) {
      if (!this.killed) problem = options.signal?.aborted ? aborted(options.signal) : error;
    }
    queueMicrotask(() => this.#finish(outcome, problem));
  }

  #finish(outcome: Outcome, problem: unknown): void {
    this.exitCode = outcome.code;
    for (const stream of ["stdout", "stderr"] as const) {
      if (outcome[stream]) this[stream].push(outcome[stream]);
      this[stream].push(null);
    }
    setImmediate(() => {
      if (problem) this.emit("error", problem);
      else this.emit("exit", this.exitCode, this.signalCode);
      this.emit("close", this.exitCode, this.signalCode);
    });
  }

  kill(signal = "SIGTERM"): boolean {
    if (this.exitCode !== null) return false;
    this.killed = true;
    this.signalCode = signal;
    this.#controller.abort();
    return true;
  }

  ref(): void {}

  unref(): void {}
}

function start(job: Job): ChildProcess {
  const child = new ChildProcess(job);
  const text = { stdout: "", stderr: "" };
  let problem: Error | null = null;
  for (const stream of ["stdout", "stderr"] as const)
    child[stream].setEncoding("utf8").on("data", (part) => (text[stream] += part));
  child.on("error", (error) => (problem = error));
  return child.on("close", (code, signal) => {
    if (code !== 0) problem ??= failure(job, text.stderr, { code, signal, killed: child.killed });
    job.callback?.(problem, encoded(text.stdout, job.options), encoded(text.stderr, job.options));
  });
}

function runBlocking(job: Job) {
  try {
    const { code, stdout, stderr } = checked(job, ask<Outcome>("exec", payloadOf(job)).value);
    const printed = { stdout: encoded(stdout, job.options), stderr: encoded(stderr, job.options) };
    const error = code === null ? coded(new Error(`spawnSync ${job.file} ETIMEDOUT`), "ETIMEDOUT") : undefined;
    return {
      status: code,
      signal: error ? "SIGTERM" : null,
      ...printed,
      output: [null, printed.stdout, printed.stderr],
      error,
    };
  } catch (error) {
    return { status: null, signal: null, stdout: null, stderr: null, output: null, error };
  }
}

function outputOf(job: Job): string | Buffer | null {
  const { error, ...result } = runBlocking(job);
  if (result.status === 0) return result.stdout;
  throw error ? Object.assign(error, result) : failure(job, result.stderr, result);
}

export const spawn = (file: string, ...rest: unknown[]) => new ChildProcess(jobOf(file, rest));
export const exec = (line: string, ...rest: unknown[]) => start(jobOf(line, rest, { shell: true, encoding: "utf8" }));
export const execFile = (file: string, ...rest: unknown[]) => start(jobOf(file, rest, { encoding: "utf8" }));
export const spawnSync = (file: string, ...rest: unknown[]) => runBlocking(jobOf(file, rest));
export const execSync = (line: string, ...rest: unknown[]) => outputOf(jobOf(line, rest, { shell: true }));
export const execFileSync = (file: string, ...rest: unknown[]) => outputOf(jobOf(file, rest));

for (const run of [exec, execFile]) {
  Reflect.set(run, Symbol.for("nodejs.util.promisify.custom"), (file: string, ...rest: unknown[]) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    const callback: Callback = (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    return Object.assign(promise, { child: run(file, ...rest, callback) });
  });
}
