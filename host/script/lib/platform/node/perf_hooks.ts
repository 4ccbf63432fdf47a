// `node:perf_hooks`.

import { native } from "../native.ts";

export const performance = { now: native.now, timeOrigin: Date.now() - native.now() };
