// The builders of TypeBox that plugins describe their tools with, for those that do not bring TypeBox themselves.
// Each gives plain JSON Schema.

type Schema = { [keyword: string | symbol]: unknown };
type Properties = Record<string, Schema>;

/** A symbol survives `{ ...schema }`, and stays out of JSON. */
const OPTIONAL = Symbol.for("TypeBox.Optional");

const of =
  (base: Schema) =>
  (options?: Schema): Schema => ({ ...options, ...base });

function object(properties: Properties, options?: Schema): Schema {
  const required = Object.keys(properties).filter((name) => !properties[name]?.[OPTIONAL]);
  return { ...options, type: "object", properties, ...(required.length > 0 && { required }) };
}

/** The object with its properties changed, and its other keywords kept. */
function reshape(schema: Schema, change: (entries: [string, Schema][]) => [string, Schema][], options?: Schema) {
  const { properties, required: _, ...rest } = schema;
  return object(Object.fromEntries(change(Object.entries(properties as Properties))), { ...rest, ...options });
}

function optional(schema: Schema, is = true): Schema {
  return { ...schema, [OPTIONAL]: is };
}

function literal(value: unknown, options?: Schema): Schema {
  return { ...options, const: value, type: typeof value };
}

function union(schemas: Schema[], options?: Schema): Schema {
  return schemas.length === 1 ? { ...schemas[0], ...options } : { ...options, anyOf: schemas };
}

/** The strings that a list, a literal or a union of literals allows. */
function keysIn(keys: string[] | Schema): string[] {
  if (Array.isArray(keys)) return keys;
  const { anyOf, enum: listed, const: only } = keys as { anyOf?: Schema[]; enum?: string[]; const?: string };
  return listed ?? anyOf?.flatMap(keysIn) ?? (only === undefined ? [] : [only]);
}

const namesOf = (schema: Schema) => Object.keys(schema["properties"] as Properties);

export const Type = {
  Any: of({}),
  Unknown: of({}),
  Unsafe: of({}),
  Never: of({ not: {} }),
  Null: of({ type: "null" }),
  Boolean: of({ type: "boolean" }),
  Integer: of({ type: "integer" }),
  Number: of({ type: "number" }),
  String: of({ type: "string" }),
  Literal: literal,
  Object: object,
  Optional: optional,
  ReadonlyOptional: optional,
  Readonly: (schema: Schema) => schema,
  Union: union,
  Not: (not: Schema, options?: Schema) => ({ ...options, not }),
  Array: (items: Schema, options?: Schema) => ({ ...options, type: "array", items }),
  Intersect: (allOf: Schema[], options?: Schema) => ({ ...options, allOf }),
  RegExp: (pattern: RegExp | string, options?: Schema) => ({
    ...options,
    type: "string",
    pattern: new RegExp(pattern).source,
  }),

  Tuple: (schemas: Schema[], options?: Schema) => ({
    ...options,
    type: "array",
    prefixItems: schemas,
    minItems: schemas.length,
    maxItems: schemas.length,
  }),

  /** A numeric `enum` also maps each number back to its name. */
  Enum(values: unknown[] | Record<string, unknown>, options?: Schema): Schema {
    const named = Object.entries(values).filter(([name]) => Array.isArray(values) || Number.isNaN(Number(name)));
    const allowed = [...new Set(named.map(([, value]) => value))];
    return { ...options, ...(allowed.every((value) => typeof value === "string") && { type: "string" }), enum: allowed };
  },

  Record(key: Schema, value: Schema, options?: Schema): Schema {
    const names = keysIn(key);
    if (names.length > 0) return object(Object.fromEntries(names.map((name) => [name, value])), options);
    const pattern = key["pattern"] ?? (key["type"] === "string" ? "^(.*)$" : "^(0|[1-9][0-9]*)$");
    return { ...options, type: "object", patternProperties: { [String(pattern)]: value } };
  },

  Composite: (schemas: Schema[], options?: Schema) =>
    object(Object.assign({}, ...schemas.map((schema) => schema["properties"])), options),
  KeyOf: (schema: Schema, options?: Schema) =>
    union(
      namesOf(schema).map((name) => literal(name)),
      options,
    ),
  Partial: (schema: Schema, options?: Schema) =>
    reshape(schema, (all) => all.map(([name, it]) => [name, optional(it)]), options),
  Required: (schema: Schema, options?: Schema) =>
    reshape(schema, (all) => all.map(([name, it]) => [name, optional(it, false)]), options),
  Pick: (schema: Schema, keys: string[] | Schema, options?: Schema) =>
    reshape(schema, (all) => all.filter(([name]) => keysIn(keys).includes(name)), options),
  Omit: (schema: Schema, keys: string[] | Schema, options?: Schema) =>
    reshape(schema, (all) => all.filter(([name]) => !keysIn(keys).includes(name)), options),
};

// The engine takes the named exports of a built-in module from this one.