/** The parts of the gateway's answers and events that the page reads. */
declare namespace Wire {
  interface Hello {
    server: { version: string };
    snapshot: { sessionDefaults: { defaultAgentId: string; mainSessionKey: string } };
  }

  type Content = { type: "text"; text: string } | { type: "image" | "file"; data: string; mimeType: string };
  type Block =
    | { type: "text"; text: string }
    | { type: "thinking"; thinking: string }
    | { type: "toolCall"; id: string; name: string; arguments: unknown };
  type Message =
    | { role: "user"; content: Content[] }
    | { role: "assistant"; content: Block[]; stopReason: string }
    | { role: "toolResult"; toolCallId: string; content: Content[]; isError: boolean };

  interface RunEvent {
    runId: string;
    sessionKey: string;
  }
  type AgentEvent = RunEvent &
    (
      | { stream: "assistant"; data: { delta: string; text: string } }
      | { stream: "thinking" | "note"; data: { delta: string } }
      | { stream: "lifecycle"; data: { phase: string } }
      | { stream: "tool"; data: ToolStart | ToolEnd }
    );
  interface ToolStart {
    phase: "start";
    toolCallId: string;
    name: string;
    args: unknown;
  }
  interface ToolEnd {
    phase: "result";
    toolCallId: string;
    isError: boolean;
    result: { content: Content[] };
  }
  interface ChatEvent extends RunEvent {
    state: "delta" | "final" | "aborted" | "error";
    message?: { content: { text: string }[] } | null;
    errorMessage?: string;
  }

  interface Attachment {
    mimeType: string;
    content: string;
  }
  interface Session {
    key: string;
    updatedAt: number;
    hasActiveRun: boolean;
    model: string | null;
  }
  interface Subagent {
    sessionKey: string;
    label: string;
    status: string;
  }
  interface Approval {
    approvalKind: string;
    id: string;
    request: {
      title: string;
      description: string;
      allowedDecisions: string[];
      sessionKey: string;
      cwd?: string;
      host?: string;
      question?: { options: string[]; secret: boolean };
    };
  }

  interface Plugin {
    id: string;
    enabled: boolean;
    status: "loaded" | "disabled" | "error";
    reason: string;
    origin: string;
    source: string;
    installed: boolean;
    unhealthy: string | null;
    version?: string;
    description?: string;
    digest?: string;
    signer?: string | null;
    toolNames?: string[];
    warnings?: string[];
    grants: { name: string; words: string; granted: boolean }[];
    usage: {
      calls: number;
      errors: number;
      refusals: number;
      totalMicros: number;
      slowestMicros: number;
      peakMemoryBytes: number;
      grantsUsed: Record<string, number>;
    };
    recent?: { atMs: number; target: string; outcome: string; count: number; detail: string | null }[];
  }
  /** What a change to a plugin said. Unless it is `done`, that is the sheet to consent to. */
  interface Change {
    done: boolean;
    lines: string[];
    consent?: string;
  }

  interface Tool {
    name: string;
    description: string;
    plugin: string | null;
    groups: string[];
    state: "on" | "asks" | "off" | "unavailable";
    reason: string;
    source: { file: string; line: number | null; key: string | null } | null;
    remedy: string | null;
    unavailable: string | null;
    parameters: Schema | null;
  }
  interface Schema {
    type?: string | string[];
    description?: string;
    default?: unknown;
    enum?: unknown[];
    properties?: Record<string, Schema>;
    required?: string[];
  }

  interface Skill {
    name: string;
    description: string;
    source: string;
    filePath: string;
    inPrompt: boolean;
    modelVisible: boolean;
    command?: string;
    reason?: string;
    install: { label: string; command: string }[];
  }

  interface Invocation {
    id: string;
    nodeId: string;
    command: string;
    paramsJSON: string | null;
  }
}
