// Running a program, which goes through the `exec` tool as the calling session.

import { request } from "../../platform/host.ts";
import { process } from "../../platform/process.ts";

interface Options {
  timeoutMs?: number;
  cwd?: string;
  input?: string;
  env?: Record<string, string | undefined>;
}

export async function runCommandWithTimeout(argv: string[], given: number | Options = {}): Promise<object> {
  const { timeoutMs, cwd, input, env } = typeof given === "number" ? ({ timeoutMs: given } as Options) : given;
  const command = argv
    .map((word) => (/^[\w./:@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
  // Plugins pass on all of `process.env`, whose folders mean nothing where the command runs.
  const changed = Object.fromEntries(Object.entries(env ?? {}).filter(([name, value]) => value !== process.env[name]));
  const { value } = await request<{ code: number | null }>("exec", { command, cwd, input, env: changed, timeoutMs });
  const killed = value.code === null;
  return { ...value, killed, signal: killed ? "SIGKILL" : null, termination: killed ? "timeout" : "exit" };
}

export function runPluginCommandWithTimeout({ argv, ...options }: Options & { argv: string[] }): Promise<object> {
  return runCommandWithTimeout(argv, options).catch((error: Error) => ({ code: 1, stdout: "", stderr: error.message }));
}
