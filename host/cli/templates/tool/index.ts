import type { PluginApi } from "openclaw/plugin-sdk/plugin-entry";

import { handler } from "./handler.ts";
import parameters from "./schema.json" with { type: "json" };

export default function register(api: PluginApi) {
  api.registerTool({ name: "my_tool", description: "Greets somebody by name.", parameters, handler });
}
