// Slash commands, gateway methods and background services.

import type { Call } from "../platform/host.ts";
import { caller, config, logger, Named, plugin, refusal, stopped, unsupported } from "./feature.ts";
import type { Feature, Loose } from "./feature.ts";

interface Command {
  name: string;
  description?: string;
  /** A sender in a chat has no scopes, so any of these keeps the command for the owner. */
  requiredScopes?: string[];
  handler(context: object): Loose;
}

type Respond = (ok: boolean, payload?: Loose, error?: { message?: string }) => void;
type Method = (request: { params: unknown; respond: Respond; req: object; context: object }) => unknown;

interface Service {
  id: string;
  start?(context: object): unknown;
  stop?(context: object): unknown;
}

const commands = new Named<Command>("command");
const methods = new Named<Method>("gateway method");
const services = new Named<Service>("service");

/** Clients call a method as `<plugin id>.<name>`, whatever the plugin put before the dot. */
function registerGatewayMethod(wanted: string, method: Method): void {
  const name = wanted.slice(wanted.indexOf(".") + 1).replaceAll(".", "_");
  if (wanted !== `${plugin.id}.${name}`) unsupported.add(`its gateway method ${wanted} is ${plugin.id}.${name} here`);
  methods.add(name, method);
}

async function runCommand({ name, args }: { name: string; args: string }): Promise<string> {
  const context = { ...caller(), args, commandBody: `/${name} ${args}`.trim(), isAuthorizedSender: true, config };
  const command = commands.get(name);
  if (command.requiredScopes?.length && !context.senderIsOwner) throw refusal(`only the owner can use /${name}`);
  const reply = await command.handler(context);
  return String((typeof reply === "string" ? reply : reply?.text) ?? "");
}

/** A method answers through `respond`, which may be after it has returned, or else by returning something. */
function callMethod({ name, params }: { name: string; params: unknown }): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const respond: Respond = (ok, payload, error) =>
      ok ? resolve(payload ?? null) : reject(new Error(error?.message ?? payload?.error ?? "the method failed"));
    const returned = methods.get(name)({ params: params ?? {}, respond, req: { method: name, params }, context: {} });
    Promise.resolve(returned).then((value) => value === undefined || resolve(value), reject);
  });
}

async function runService({ name }: { name: string }, call: Call): Promise<void> {
  const service = services.get(name);
  const context = { config, logger, stateDir: plugin.data, workspaceDir: caller().workspaceDir };
  const stop = stopped(call).then(() => service.stop?.(context));
  await service.start?.(context);
  await stop;
}

export const feature: Feature = {
  api: {
    registerCommand: (command: Command) => commands.add(command.name?.replace(/^\//, ""), command),
    registerService: (service: Service) => services.add(service.id, service),
    registerGatewayMethod,
  },
  serve: { command: runCommand, method: callMethod, service: runService },
  describe: () => ({
    commands: commands.map((name, { description = "" }) => ({ name, description })),
    methods: methods.map((name) => name),
    services: services.map((name) => name),
  }),
};
