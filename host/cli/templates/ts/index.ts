import { definePluginEntry } from "openclaw/plugin-sdk/plugin-entry";

export default definePluginEntry({
  id: "my-name",
  register(api) {
    api.registerTool({
      name: "my_tool",
      description: "Greets somebody by name.",
      parameters: {
        type: "object",
        properties: { name: { type: "string", description: "Who to greet." } },
        required: ["name"],
      },
      execute(_id: string, { name }: { name: string }) {
        api.logger.info(`greeting ${name}`);
        return { content: [{ type: "text", text: `Hello, ${name}!` }] };
      },
    });
  },
});
