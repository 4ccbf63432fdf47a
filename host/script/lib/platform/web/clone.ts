// Deep copies.

export function structuredClone<T>(value: T): T {
  return clone(value, new Map());
}

function clone(value: any, copies: Map<object, unknown>): any {
  if (typeof value === "function" || typeof value === "symbol" || value instanceof Promise) {
    throw new DOMException(`${String(value)} could not be cloned.`, "DataCloneError");
  }
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);

  const copy = emptyCopy(value, copies);
  copies.set(value, copy);
  if (value instanceof Map) value.forEach((item, key) => copy.set(clone(key, copies), clone(item, copies)));
  else if (value instanceof Set) value.forEach((item) => copy.add(clone(item, copies)));
  else if (!ArrayBuffer.isView(value) && !(value instanceof Error)) {
    for (const key of Object.keys(value)) {
      // Assigning would let a key named `__proto__` change the copy's prototype.
      const member = { value: clone(value[key], copies), writable: true, enumerable: true, configurable: true };
      Object.defineProperty(copy, key, member);
    }
  }
  return copy;
}

/** A value of the same kind, without the members that may lead back to it. */
function emptyCopy(value: any, copies: Map<object, unknown>): any {
  if (Array.isArray(value)) return Object.assign([], { length: value.length });
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value)) {
    const View = Reflect.get(globalThis, Reflect.get(value, Symbol.toStringTag));
    return new View(clone(value.buffer, copies), value.byteOffset, Reflect.get(value, "length") ?? value.byteLength);
  }
  if (!(value instanceof Error)) return {};
  const Kind = [RangeError, ReferenceError, SyntaxError, TypeError].find((kind) => value instanceof kind) ?? Error;
  return Object.assign(new Kind(value.message), { stack: value.stack });
}
