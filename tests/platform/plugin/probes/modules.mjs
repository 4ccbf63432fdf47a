import fs, { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as path from "path";
import { fileURLToPath } from "node:url";
import counter, { early } from "../modules/counter.cjs";
import { count, increment } from "../modules/live.mjs";
import { failure } from "./failure.mjs";

const require = createRequire(import.meta.url);

export default {
  commonjs: () => [counter, early, require("../modules/counter.cjs") === counter],
  liveBinding: () => [increment(), count],
  dynamic: async () => (await import("../modules/live.mjs")).count,
  json: () => require("../modules/data.json"),
  builtins: () => [
    require("fs") === fs,
    require("node:fs").readFileSync === readFileSync,
    path.default.join === path.join,
  ],
  notFound: () => failure(() => require(["./no", "such"].join("-"))),
  meta: () => path.basename(fileURLToPath(import.meta.url)),
  ownFile: () => readFileSync(new URL("../modules/data.json", import.meta.url), "utf8"),
};
