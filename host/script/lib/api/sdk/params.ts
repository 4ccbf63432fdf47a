// Declaring and reading a tool's arguments.

type Params = Record<string, unknown>;

interface Options {
  required?: boolean;
  label?: string;
}

export class ToolInputError extends Error {
  override name = "ToolInputError";
  code = "ERR_INVALID_ARGUMENTS";
}

/** Models also write a name in snake case. */
function read<T>(
  params: Params,
  key: string,
  { required, label = key }: Options,
  convert: (value: unknown) => T | undefined,
): T | undefined {
  const value = convert(params[key] ?? params[key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)]);
  if (value === undefined && required) throw new ToolInputError(`${label} required`);
  return value;
}

export function readStringParam(
  params: Params,
  key: string,
  options: Options & { trim?: boolean; allowEmpty?: boolean } = {},
): string | undefined {
  return read(params, key, options, (value) => {
    const text = typeof value !== "string" ? undefined : options.trim === false ? value : value.trim();
    return text === "" && !options.allowEmpty ? undefined : text;
  });
}

export function readNumberParam(
  params: Params,
  key: string,
  options: Options & { integer?: boolean } = {},
): number | undefined {
  return read(params, key, options, (value) => {
    const number = typeof value === "string" ? Number.parseFloat(value) : value;
    return typeof number !== "number" || !Number.isFinite(number)
      ? undefined
      : options.integer
        ? Math.trunc(number)
        : number;
  });
}

export function readPositiveIntegerParam(
  params: Params,
  key: string,
  { max = Infinity, message = "" } = {},
): number | undefined {
  const number = readNumberParam(params, key);
  if (number === undefined || (Number.isInteger(number) && number > 0 && number <= max)) return number;
  throw new ToolInputError(message || `${key} must be a positive integer`);
}

export function readStringArrayParam(params: Params, key: string, options: Options = {}): string[] | undefined {
  return read(params, key, options, (value) => {
    const texts = [value].flat().flatMap((it) => (typeof it === "string" && it.trim() ? [it.trim()] : []));
    return texts.length > 0 ? texts : undefined;
  });
}

export function stringEnum(values: readonly string[], options: object = {}): object {
  return { type: "string", enum: [...values], ...options };
}

/** Marked as optional for both generations of TypeBox. */
export function optionalStringEnum(values: readonly string[], options: object = {}): object {
  const schema = { ...stringEnum(values, options), [Symbol.for("TypeBox.Optional")]: "Optional" };
  return Object.defineProperty(schema, "~optional", { value: true });
}
