// The first module of a `code_execution` instance. It runs the model's script once, with Code Mode's tools if it has any.

import { ask, idle, output, request, serve } from "../platform/host.ts";
import { format } from "../platform/inspect.ts";
import { native } from "../platform/native.ts";

interface Spec {
  name: string;
  description: string;
  parameters: object;
}

const MAX_OUTPUT = 64 * 1024;
const MAX_IMAGES = 8;
const MAX_TOOL_CALLS = 1000;
const TOOL_CALLS_AT_ONCE = 16;

const images: object[] = [];
let transcript = "";
let specs: Spec[] | undefined;

const catalog = (): Spec[] => (specs ??= ask<Spec[]>("catalog").value);

function print(text: string): void {
  if (transcript.length <= MAX_OUTPUT) transcript += text.slice(0, MAX_OUTPUT + 1);
}

const shown = (value: unknown): string => {
  try {
    const isPlain = Array.isArray(value) || (value !== null && Object.getPrototypeOf(value ?? 0) === Object.prototype);
    return isPlain ? JSON.stringify(value) : format(value);
  } catch {
    return format(value);
  }
};

let [calls, running] = [0, 0];
const waiting: (() => void)[] = [];

async function callTool(name: string, args: unknown = {}): Promise<object> {
  if (++calls > MAX_TOOL_CALLS) throw new Error(`a script can call at most ${MAX_TOOL_CALLS} tools`);
  if (running < TOOL_CALLS_AT_ONCE) running++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    const { images: seen, ...result } = (await request<{ images: object[] }>("tool", { name, args })).value;
    images.push(...seen.slice(0, MAX_IMAGES - images.length));
    return result;
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}

function toolFunction(name: string): object {
  const spec = () => catalog().find((it) => it.name === name);
  return Object.defineProperties((args?: unknown) => callTool(name, args), {
    name: { value: name },
    description: { get: () => spec()?.description },
    parameters: { get: () => spec()?.parameters },
    describe: { value: spec },
    toJSON: { value: spec },
  });
}

/** Those that have the most of the words first. */
function search(query: string, { limit = 8 } = {}): object[] {
  const words = query
    .toLowerCase()
    .split(/[\s,_]+/)
    .filter((word) => !/^[a-z]?$/.test(word));
  const count = (text: string) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const scored = catalog().map(({ name, description }) => ({
    name,
    score: count(name) / 2 + count(`${name} ${description}`),
  }));
  const best = scored.filter((it) => it.score > 0).toSorted((a, b) => b.score - a.score);
  return best.slice(0, limit).map((it) => toolFunction(it.name));
}

function offer(names: string[]): void {
  const listed = Object.fromEntries(names.map((name) => [name, toolFunction(name)]));
  // The dispatcher says why a tool that is not listed cannot be called.
  const tools = new Proxy(listed, {
    get: (all, name) =>
      typeof name === "string" && !(name in all) && !/^(then|toJSON)$/.test(name)
        ? toolFunction(name)
        : Reflect.get(all, name),
  });
  const globals = { ...listed, tools, catalog: { search, all: () => Object.values(listed) } };
  for (const [name, value] of Object.entries(globals)) if (!(name in globalThis)) Reflect.set(globalThis, name, value);
}

function compiles(source: string): boolean {
  try {
    native.evaluate(`throw 0;${source}`, "script");
  } catch (thrown) {
    return thrown === 0;
  }
  return true;
}

/** The value of the last statement, or what it returns if it uses `await` or `return`. No line moves. */
function evaluateCode(code: string): unknown {
  const forms = [`{${code}\n}`, `(async () => (${code.replace(/;\s*$/, "")}\n))()`];
  // Outside an async function, `await (x)` would compile as a call.
  const fitting = forms.slice(Number(/\bawait\s*[([`]/.test(code)));
  return native.evaluate(fitting.find(compiles) ?? `(async () => {${code}\n})()`, "script");
}

async function run({ code, tools }: { code: string; tools: string[] }): Promise<object> {
  output.write = (_, text) => print(text);
  const say = (value: unknown) => print(`${shown(value)}\n`);
  for (const name of ["process", "fetch"]) Reflect.deleteProperty(globalThis, name);
  Object.assign(globalThis, { text: say, json: say });
  if (tools.length > 0) offer(tools);
  try {
    const value = await evaluateCode(code);
    // One that gives no value may still be printing from callbacks.
    if (value === undefined) await idle();
    else say(value);
  } catch (error) {
    const line = /\(script:(\d+):/.exec((error as Error)?.stack ?? "")?.[1];
    const problem = error instanceof Error ? `${error.name}: ${error.message}` : shown(error);
    throw Object.assign(new Error(`${printed()}\n${problem}${line ? ` (line ${line})` : ""}`.trim()), { stack: "" });
  }
  return {
    content: [{ type: "text", text: printed() || "(no output; `return` or `console.log` a value)" }, ...images],
  };
}

function printed(): string {
  return transcript.length > MAX_OUTPUT
    ? `${transcript.slice(0, MAX_OUTPUT).toWellFormed()}\n[the rest is left out]`
    : transcript.trimEnd();
}

serve((_, payload) => run(payload));
