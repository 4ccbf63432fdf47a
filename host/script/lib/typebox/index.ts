// `@sinclair/typebox` exports `Type`. `typebox` also has it as its default, and exports each builder.

import { Type } from "./builders.ts";

export { Type };
export const {
  Any,
  Array,
  Boolean,
  Composite,
  Enum,
  Integer,
  Intersect,
  KeyOf,
  Literal,
  Never,
  Not,
  Null,
  Number,
  Object,
  Omit,
  Optional,
  Partial,
  Pick,
  Readonly,
  ReadonlyOptional,
  Record,
  RegExp,
  Required,
  String,
  Tuple,
  Union,
  Unknown,
  Unsafe,
} = Type;

export default { ...Type, Type };
