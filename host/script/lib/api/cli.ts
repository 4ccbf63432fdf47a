// `api.registerCli`: subcommands of `openclaw`, which a plugin adds to a `program`.

import { idle, output } from "../platform/host.ts";
import { process } from "../platform/process.ts";
import { setTimeout } from "../platform/timers.ts";
import { Command, UsageError } from "./commander.ts";
import { config, logger, Named, OWNER, caller, unsupported, type Feature } from "./feature.ts";

type Registrar = (context: { program: Command; config: object; logger: object; workspaceDir: string }) => unknown;

/** Node would wait for an action's stray timers for ever. This is how long they get. */
const LINGER_MS = 5000;

const registrars: Registrar[] = [];

function registerCli(registrar: Registrar, { parentPath = [] }: { parentPath?: string[] } = {}): void {
  if (parentPath.length === 0) registrars.push(registrar);
  else unsupported.add(`its commands below \`openclaw ${parentPath.join(" ")}\` are left out`);
}

async function build(workspaceDir: string): Promise<Named<Command>> {
  const [program, commands] = [new Command("openclaw"), new Named<Command>("CLI command")];
  for (const registrar of registrars) {
    try {
      await registrar({ program, config, logger, workspaceDir });
    } catch (error) {
      unsupported.add(`some of its CLI commands are left out: ${error}`);
    }
  }
  for (const command of program.commands) commands.add(command.name(), command);
  return commands;
}

async function run({
  name,
  args,
}: {
  name: string;
  args: string[];
}): Promise<[stdout: string, stderr: string, exitCode: number]> {
  const command = (await build(caller().workspaceDir)).get(name);
  const printed = { stdout: "", stderr: "" };
  output.write = (stream, text) => void (printed[stream] += text);
  try {
    await Promise.race([exited(), command.run(args).then(settled)]);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return [printed.stdout, `${printed.stderr}error: ${error.message}\n`, 1];
  }
  return [printed.stdout, printed.stderr, Number(process.exitCode ?? 0) & 255];
}

/** `process.exit` ends the command even if the plugin catches what it throws, and nothing is printed after it. */
function exited(): Promise<void> {
  const { exit } = process;
  return new Promise((resolve) => {
    process.exit = (code) => {
      process.exitCode = code ?? process.exitCode;
      output.write = () => {};
      resolve();
      return exit(code);
    };
  });
}

/** An action may go on in callbacks after it has returned. */
function settled(): Promise<unknown> {
  return Promise.race([idle(), new Promise((resolve) => setTimeout(resolve, LINGER_MS).unref())]);
}

async function describe(): Promise<object> {
  const commands = await build(OWNER.workspaceDir);
  return { cli: commands.map((name, command) => ({ name, description: command.summaryText() })) };
}

export const feature: Feature = { api: { registerCli }, serve: { cli: run }, describe };
