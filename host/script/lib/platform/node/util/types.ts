// `node:util/types`.

function isA(...kinds: Function[]) {
  return (value: unknown) => kinds.some((kind) => value instanceof kind);
}

export const isAnyArrayBuffer = isA(ArrayBuffer, SharedArrayBuffer);
export const isArrayBuffer = isA(ArrayBuffer);
export const isArrayBufferView = ArrayBuffer.isView;
export const isAsyncFunction = isA((async () => {}).constructor);
export const isBoxedPrimitive = isA(BigInt, Boolean, Number, String, Symbol);
export const isDataView = isA(DataView);
export const isDate = isA(Date);
export const isMap = isA(Map);
export const isNativeError = isA(Error);
export const isPromise = isA(Promise);
export const isRegExp = isA(RegExp);
export const isSet = isA(Set);
export const isTypedArray = isA(Object.getPrototypeOf(Uint8Array));
export const isUint8Array = isA(Uint8Array);
