// `node:assert/strict`.

import { strict } from "../assert.ts";

export const { deepEqual, deepStrictEqual, equal, fail, match, notEqual, notStrictEqual, ok, strictEqual } = strict;

export default strict;
