// `node:module`.

import * as commonjs from "../commonjs.ts";

export function createRequire(from: string | URL) {
  const location = String(from);
  return commonjs.createRequire(
    location.startsWith("file://") ? decodeURIComponent(location.slice("file://".length)) : location,
  );
}
