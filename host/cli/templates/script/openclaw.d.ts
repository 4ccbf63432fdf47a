// The most used parts of the plugin API, for your editor. The host supplies the code.

declare module "openclaw/plugin-sdk/plugin-entry" {
  interface Described {
    name: string;
    description: string;
    /** A JSON Schema. The host checks each call against it. */
    parameters: object;
  }

  export interface ToolResult {
    content: ({ type: "text"; text: string } | { type: "image"; data: string; mimeType: string })[];
    details?: unknown;
  }

  export type Tool<Params> = Described &
    (
      | { execute(id: string, params: Params): ToolResult | Promise<ToolResult> }
      | { handler(params: Params, context: unknown): unknown }
    );

  export interface PluginApi {
    /** The object at `plugins.entries.<id>.config`. */
    pluginConfig: Record<string, unknown>;
    logger: Record<"debug" | "info" | "warn" | "error", (message: string) => void>;
    /** An optional tool is hidden until the user names it in an allow list. */
    registerTool<Params>(tool: Tool<Params>, options?: { optional?: boolean }): void;
    on<Event>(event: string, hook: (event: Event) => unknown, options?: { priority?: number }): void;
  }

  export interface PluginEntry {
    id: string;
    name?: string;
    description?: string;
    register(api: PluginApi): void;
  }

  export function definePluginEntry(entry: PluginEntry): PluginEntry;
}
