// Values as text, for `console` and `util`. It is laid out as Node does it, though lines may break elsewhere.

import { native } from "./native.ts";

type Options = { depth?: number | null; breakLength?: number; maxArrayLength?: number | null };
type State = { depth: number; breakLength: number; most: number; parents: object[] };

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");

export function inspect(value: unknown, options?: Options | boolean, legacyDepth?: number | null): string {
  const {
    depth = 2,
    breakLength = 80,
    maxArrayLength = 100,
  } = typeof options === "object" && options ? options : ({ depth: legacyDepth } as Options);
  return show(value, { depth: depth ?? Infinity, breakLength, most: maxArrayLength ?? Infinity, parents: [] });
}
inspect.custom = CUSTOM;

export function format(...values: unknown[]): string {
  const [template] = values;
  if (typeof template === "string" && values.length > 1 && template.includes("%")) {
    values[0] = template.replace(/%([sdifjoOc%])/g, (whole, letter: string) => {
      if (letter === "%") return "%";
      return values.length > 1 ? substitute(letter, values.splice(1, 1)[0]) : whole;
    });
  }
  return values.map((value) => (typeof value === "string" ? value : inspect(value))).join(" ");
}

function substitute(letter: string, value: unknown): string {
  switch (letter) {
    case "s":
      return typeof value === "string" ? value : hasOwnText(value) ? String(value) : inspect(value, { depth: 0 });
    case "d":
    case "i":
    case "f":
      if (typeof value === "bigint") return inspect(value);
      return inspect(letter === "d" ? Number(value) : (letter === "i" ? parseInt : parseFloat)(String(value)));
    case "j":
      return String(JSON.stringify(value));
    case "c":
      return "";
    default:
      return inspect(value, { depth: 4 });
  }
}

function hasOwnText(value: any): boolean {
  const isBuiltIn = value instanceof Error || Array.isArray(value) || value?.toString === Object.prototype.toString;
  return typeof value === "object" && Boolean(value?.toString) && !isBuiltIn;
}

function quote(text: string): string {
  const mark = ["'", '"', "`"].find((candidate) => !text.includes(candidate)) ?? "'";
  return mark + JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll(mark, `\\${mark}`) + mark;
}

function show(value: any, state: State): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value);
  if (state.parents.includes(value)) return "[Circular *1]";

  const inner = { ...state, depth: state.depth - 1, parents: [...state.parents, value] };
  if (typeof value[CUSTOM] === "function") {
    const shown = value[CUSTOM](state.depth, { ...state, stylize: (text: string) => text }, inspect);
    if (shown !== value) return typeof shown === "string" ? shown : show(shown, { ...inner, depth: state.depth });
  }

  const name = Object.getPrototypeOf(value) ? value.constructor?.name || "Object" : "[Object: null prototype]";
  const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
  const label = labelOf(value);
  if (state.depth < 0) return label ?? `[${name}]`;
  const items = [...itemsOf(value, isList, inner), ...propertiesOf(value, isList, inner)];
  if (label && items.length === 0) return label;

  const size = isList ? value.length : value instanceof Map || value instanceof Set ? value.size : undefined;
  const isPlain = name === "Object" || name === "Array";
  const prefix = label ? `${label} ` : isPlain ? "" : `${name}${size === undefined ? "" : `(${size})`} `;
  const [open, close] = isList ? "[]" : "{}";
  if (items.length === 0) return prefix + open + close;
  const line = `${prefix}${open} ${items.join(", ")} ${close}`;
  if (line.length + 2 * state.parents.length <= state.breakLength - 4 && !line.includes("\n")) return line;
  return `${prefix}${open}\n  ${items.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
}

/** The text of a value that is more than its properties. */
function labelOf(value: object): string | undefined {
  if (value instanceof Error) return String(value.stack ?? value);
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp) return String(value);
  if (typeof value !== "function") return undefined;
  // Boa does not keep a class's source, and only a class has a fixed prototype.
  if (Object.getOwnPropertyDescriptor(value, "prototype")?.writable === false)
    return `[class ${value.name || "(anonymous)"}]`;
  return `[${value.constructor?.name}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
}

function itemsOf(value: any, isList: boolean, state: State): string[] {
  if (value instanceof Promise) {
    const [status, result] = native.promiseState(value);
    return [status === "pending" ? "<pending>" : (status === "rejected" ? "<rejected> " : "") + show(result, state)];
  }
  if (!isList && !(value instanceof Map) && !(value instanceof Set)) return [];
  const items: string[] = [];
  for (const item of value) {
    if (items.length >= state.most) {
      const left = (value.length ?? value.size) - items.length;
      return [...items, `... ${left} more item${left === 1 ? "" : "s"}`];
    }
    items.push(value instanceof Map ? `${show(item[0], state)} => ${show(item[1], state)}` : show(item, state));
  }
  return items;
}

function propertiesOf(value: object, isList: boolean, state: State): string[] {
  if (isList) return [];
  return Reflect.ownKeys(value).flatMap((key) => {
    const { enumerable, get, set, value: member } = Object.getOwnPropertyDescriptor(value, key)!;
    if (!enumerable && !(value instanceof Error && key === "cause")) return [];
    const isBare = typeof key === "string" && /^[A-Za-z_]\w*$/.test(key);
    const name = typeof key === "symbol" || !enumerable ? `[${String(key)}]` : isBare ? key : quote(key);
    return `${name}: ${get ? (set ? "[Getter/Setter]" : "[Getter]") : set ? "[Setter]" : show(member, state)}`;
  });
}
