// `api.registerContextEngine`. The host asks an engine only to shorten a conversation that has grown too long, so one
// call here walks OpenClaw's whole cycle: ingest, compact, assemble.

import { caller, config, plugin, type Feature, type Loose } from "./feature.ts";
import { textOf } from "./sdk/results.ts";
import { openStore } from "./store.ts";

interface Message {
  role: string;
  content: unknown;
  timestamp: number;
}

interface Engine {
  ingest?(params: object): unknown;
  compact?(params: object): Loose;
  assemble?(params: object): Loose;
}

interface Request {
  summary: string | null;
  messages: Message[];
  tokens: number[];
  keepTokens: number;
  instructions: string | null;
}

let create: (context: object) => Engine | Promise<Engine>;
let created: Engine | Promise<Engine> | undefined;

/** The messages that the last compaction left in place come again, and the engine has seen those. */
async function ingest(engine: Engine, session: { sessionId: string }, messages: Message[]): Promise<void> {
  const marks = openStore<number>({ namespace: "openclaw.ingested" });
  const seenUpTo = marks.lookup(session.sessionId) ?? 0;
  for (const message of messages.filter((it) => it.timestamp > seenUpTo))
    await engine.ingest?.({ ...session, message });
  marks.register(session.sessionId, messages.at(-1)?.timestamp ?? seenUpTo);
}

const isSame = (a?: Message, b?: Message): boolean =>
  a?.role === b?.role && JSON.stringify(a?.content) === JSON.stringify(b?.content);

/** What the engine leaves untouched at the end stays. All that it puts before that is the summary. */
async function compact({
  summary,
  messages,
  tokens,
  keepTokens,
  instructions,
}: Request): Promise<[summary: string, replaced: number]> {
  const { sessionKey, workspaceDir } = caller();
  const engine = await (created ??= create({ config, workspaceDir, agentDir: plugin.data }));
  const session = { sessionId: sessionKey, sessionKey, tokenBudget: keepTokens };
  await ingest(engine, session, messages);
  const currentTokenCount = tokens.reduce((sum, count) => sum + count, 0);
  const compacted = await engine.compact?.({
    ...session,
    currentTokenCount,
    force: true,
    customInstructions: instructions ?? undefined,
  });
  if (compacted?.ok === false) throw new Error(compacted.reason ?? "its engine could not compact");

  const earlier = summary === null ? [] : [{ role: "user", content: [{ type: "text", text: summary }], timestamp: 0 }];
  const assembled = await engine.assemble?.({ ...session, messages: [...earlier, ...messages] });
  const view: Message[] = [...(assembled?.messages ?? messages)];
  let replaced = messages.length;
  for (; replaced > 0 && isSame(view.at(-1), messages[replaced - 1]); replaced--) view.pop();
  const parts = new Set([compacted?.result?.summary, ...view.map(textOf), assembled?.systemPromptAddition]);
  return [[...parts].filter(Boolean).join("\n\n") || "(The earlier messages were left out.)", replaced];
}

export const feature: Feature = {
  api: { registerContextEngine: (_id, factory) => void (create = factory) },
  serve: { compact },
  describe: () => ({ kind: "context-engine" }),
};
