// Its tool runs the code that it is given, with Node's modules at hand.

import child from "node:child_process";
import fs, { watch } from "node:fs";
import net, { connect } from "node:net";
import util from "node:util";

const observe = async () => (await import("./observe.mjs")).observe();
const scope = { child, fs, watch, net, connect, util, observe };

export default (api) =>
  api.registerTool({
    name: "probe",
    parameters: { type: "object" },
    execute: (_id, { code }) =>
      new Function(...Object.keys(scope), `return (async () => { ${code} })()`)(...Object.values(scope)),
  });
