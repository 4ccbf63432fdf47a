// `node:stream/promises`.

import { promises } from "../stream.ts";

export const { finished, pipeline } = promises;
