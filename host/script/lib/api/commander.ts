// The part of Commander's interface that plugins use to declare their commands, and the parser behind it.

import type { Loose } from "./feature.ts";

type Convert = (value: string, previous: Loose) => unknown;

/** An option, or an argument. */
interface Parameter {
  /** As it was declared, such as `-n, --count <n>` or `[files...]`. */
  usage: string;
  description: string;
  required: boolean;
  convert: Convert | undefined;
  initial: unknown;
}

export class UsageError extends Error {}

function parameter(usage: string, required: boolean, description = "", third?: unknown, fourth?: unknown): Parameter {
  const convert = typeof third === "function" ? (third as Convert) : undefined;
  return { usage, required, description, convert, initial: convert ? fourth : third };
}

const flagsOf = ({ usage }: Parameter): string[] => usage.split(/[\s,|]+/).filter((word) => word.startsWith("-"));
const isVariadic = ({ usage }: Parameter): boolean => usage.includes("...");
const isNegation = (option: Parameter): boolean => flagsOf(option).some((flag) => flag.startsWith("--no-"));
const isFlag = (word: string): boolean => /^-+[^\d-]/.test(word);

function keyOf(option: Parameter): string {
  const name = (flagsOf(option).at(-1) ?? "").replace(/^-+(no-)?/, "");
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

function take(given: Parameter, words: string[], previous: unknown): unknown {
  if (given.convert) return words.reduce((value, word) => given.convert?.(word, value), previous);
  return isVariadic(given) ? words : words[0];
}

export class Command {
  readonly commands: Command[] = [];
  parent: Command | null = null;
  args: string[] = [];
  #names: string[];
  #description = "";
  #moreHelp = "";
  #allowsUnknown = false;
  #default: Command | undefined;
  #action: ((...args: Loose[]) => unknown) | undefined;
  readonly #hooks: [string, (owner: Command, running: Command) => unknown][] = [];
  #values: Record<string, unknown> = {};
  readonly #options: Parameter[] = [];
  readonly #arguments: Parameter[] = [];

  constructor(name: string) {
    this.#names = [name];
  }

  command(usage: string, options: { isDefault?: boolean } = {}): Command {
    const [name = "", ...rest] = usage.trim().split(/\s+/);
    const command = new Command(name).arguments(rest.join(" "));
    command.parent = this;
    this.commands.push(command);
    if (options.isDefault) this.#default = command;
    return command;
  }

  name(): string {
    return this.#names[0] ?? "";
  }

  alias(...names: (string | string[])[]): this {
    this.#names.push(...names.flat());
    return this;
  }

  description(text: string): this {
    this.#description = text;
    return this;
  }

  summaryText(): string {
    return this.#description;
  }

  argument(usage: string, description?: string, ...rest: unknown[]): this {
    this.#arguments.push(parameter(usage, !usage.startsWith("["), description, ...rest));
    return this;
  }

  arguments(usage: string): this {
    for (const word of usage.split(/\s+/).filter(Boolean)) this.argument(word);
    return this;
  }

  option(usage: string, description?: string, ...rest: unknown[]): this {
    this.#options.push(parameter(usage, false, description, ...rest));
    return this;
  }

  requiredOption(usage: string, description?: string, ...rest: unknown[]): this {
    this.#options.push(parameter(usage, true, description, ...rest));
    return this;
  }

  allowUnknownOption(allowed = true): this {
    this.#allowsUnknown = allowed;
    return this;
  }

  addHelpText(_place: string, text: string | (() => string)): this {
    this.#moreHelp += `${typeof text === "function" ? text() : text}\n`;
    return this;
  }

  action(action: (...args: Loose[]) => unknown): this {
    this.#action = action;
    return this;
  }

  hook(event: string, listener: (owner: Command, running: Command) => unknown): this {
    this.#hooks.push([event, listener]);
    return this;
  }

  async #fire(event: string, running: Command): Promise<void> {
    if (this.parent) await this.parent.#fire(event, running);
    for (const [name, listener] of this.#hooks) if (name === event) await listener(this, running);
  }

  opts(): Record<string, unknown> {
    return this.#values;
  }

  optsWithGlobals(): Record<string, unknown> {
    return { ...this.parent?.optsWithGlobals(), ...this.#values };
  }

  outputHelp(): void {
    const path = (command: Command | null): string[] => (command ? [...path(command.parent), command.name()] : []);
    const usage = [
      ...path(this),
      "[options]",
      ...(this.commands.length ? ["[command]"] : []),
      ...this.#arguments.map((it) => it.usage),
    ];
    const table = (title: string, rows: string[][]) => {
      const width = Math.max(...rows.map(([left = ""]) => left.length));
      return rows.length
        ? `${title}:\n${rows.map(([left = "", right]) => `  ${left.padEnd(width)}  ${right}`).join("\n")}`
        : "";
    };
    const options = table(
      "Options",
      this.#options.map((it) => [it.usage, it.description]),
    );
    const commands = table(
      "Commands",
      this.commands.map((it) => [it.name(), it.#description]),
    );
    console.log(
      [`Usage: ${usage.join(" ")}`, this.#description, options, commands, this.#moreHelp.trim()]
        .filter(Boolean)
        .join("\n\n"),
    );
  }

  async run(words: string[]): Promise<void> {
    for (const option of this.#options) {
      const initial = option.initial ?? (isNegation(option) ? true : undefined);
      if (initial !== undefined) this.#values[keyOf(option)] ??= initial;
    }
    for (let word; (word = words.shift()) !== undefined;) {
      const named = this.args.length === 0 && this.commands.find((it) => it.#names.includes(word as string));
      if (named) return named.run(words);
      if (word === "--") this.args.push(...words.splice(0));
      else if (!isFlag(word)) this.args.push(word);
      else if (this.#readOption(word, words)) continue;
      else if (word === "--help" || word === "-h") return this.outputHelp();
      else if (this.#default) return this.#default.run([...this.args, word, ...words]);
      else if (this.#allowsUnknown) this.args.push(word);
      else throw new UsageError(`unknown option '${word}'`);
    }
    if (this.#default) return this.#default.run(this.args);
    if (this.#action) {
      const operands = this.#readArguments();
      await this.#fire("preAction", this);
      await this.#action.call(this, ...operands, this.#values, this);
      return this.#fire("postAction", this);
    }
    if (this.args.length > 0) throw new UsageError(`unknown command '${this.args[0]}'`);
    this.outputHelp();
  }

  /** Takes the option's values out of `rest`. An option of a command above this one counts too. */
  #readOption(word: string, rest: string[]): boolean {
    const [, flag = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    const option = this.#options.find((it) => flagsOf(it).includes(flag));
    if (!option) return this.parent !== null && this.parent.#readOption(word, rest);
    const [key, needsValue] = [keyOf(option), option.usage.includes("<")];
    const values = attached !== undefined ? [attached] : rest.splice(0, Number(needsValue));
    const wantsMore = () => isVariadic(option) || (option.usage.includes("[") && values.length === 0);
    while (wantsMore() && rest[0] !== undefined && !isFlag(rest[0])) values.push(...rest.splice(0, 1));
    if (needsValue && values.length === 0) throw new UsageError(`option '${option.usage}' needs a value`);
    this.#values[key] = values.length > 0 ? take(option, values, this.#values[key]) : !isNegation(option);
    return true;
  }

  #readArguments(): unknown[] {
    const unset = this.#options.find((it) => it.required && this.#values[keyOf(it)] === undefined);
    if (unset) throw new UsageError(`option '${unset.usage}' is required`);
    return this.#arguments.map((argument, at) => {
      const words = this.args.slice(at, isVariadic(argument) ? undefined : at + 1);
      if (words.length > 0) return take(argument, words, argument.initial);
      if (argument.required) throw new UsageError(`argument '${argument.usage}' is required`);
      return argument.initial ?? (isVariadic(argument) ? [] : undefined);
    });
  }
}

// What only changes the look of help or of errors is accepted, and the rest are other names for what is above.
const { prototype } = Command;
function unchanged(this: Command): Command {
  return this;
}
Object.assign(prototype, {
  aliases: prototype.alias,
  summary: prototype.description,
  help: prototype.outputHelp,
  usage: unchanged,
  showHelpAfterError: unchanged,
  configureHelp: unchanged,
  allowExcessArguments: unchanged,
});
