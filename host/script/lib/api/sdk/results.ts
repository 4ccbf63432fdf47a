// The results of tools.

import type { Loose } from "../feature.ts";

interface Part {
  type: string;
  text?: string;
}

export interface ToolResult {
  content: Part[];
  details?: unknown;
  isError?: boolean;
}

export function textResult(text: string, details?: unknown): ToolResult {
  return { content: [{ type: "text", text }], details };
}

export function jsonResult(value: unknown): ToolResult {
  return textResult(JSON.stringify(value, null, 2) ?? "", value);
}

const isSound = (part: Loose): boolean =>
  part?.type === "text" ? typeof part.text === "string" : part?.type === "image";

/** Whatever a tool returned, as text and images. */
export function asToolResult(result: Loose): ToolResult {
  if (typeof result === "string") return textResult(result);
  if (!Array.isArray(result?.content)) return jsonResult(result);
  if (result.content.every(isSound)) return result;
  const asText = (part: Loose) => ({
    type: "text",
    text: typeof part === "string" ? part : (JSON.stringify(part?.text ?? part) ?? ""),
  });
  return { ...result, content: result.content.map((part: Loose) => (isSound(part) ? part : asText(part))) };
}

/** The words of a message or a result. */
export function textOf(message: Loose): string {
  const content = message?.content ?? [];
  return typeof content === "string"
    ? content
    : content.flatMap((part: Part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
