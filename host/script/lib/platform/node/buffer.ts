// `node:buffer`.

export { Buffer } from "../buffer.ts";
export { Blob, File } from "../web/blob.ts";
export { atob, btoa } from "../web/text.ts";

export const kMaxLength = 2 ** 31 - 1;
export const constants = { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: 2 ** 29 - 24 };
