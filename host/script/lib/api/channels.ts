// `api.registerChannel`. The plugin speaks its service's protocol. Who may talk, routing and pairing are the host's.

import { request, WithBytes, type Call } from "../platform/host.ts";
import { config, logger, Named, plugin, stopped, type Feature, type Loose } from "./feature.ts";
import { chunkText } from "./sdk/text.ts";

interface Channel {
  id: string;
  meta?: { label?: string };
  config?: { resolveAccount?(config: object, accountId: string): unknown };
  gateway?: { startAccount?(context: object): Loose; stopAccount?(context: object): unknown };
  outbound?: Loose;
}

interface Account {
  channel: string;
  accountId: string;
}

type Deliver = (payload: { text: string }, info: { kind: string }) => Loose;

const USUAL_LIMIT = 4000;
const REMEMBERED_REPLIES = 256;

const channels = new Named<Channel>("channel");
/** The `listen` call of each account, through which its messages reach the host. */
const listeners: (Account & { id: number })[] = [];
/** How the plugin asked that its latest messages be answered, by the `context` that each went to the host with. */
const replies = new Map<string, Deliver>();

async function listen({ channel: id, accountId }: Account, call: Call): Promise<void> {
  const { config: settings, gateway } = channels.get(id);
  const listener = { channel: id, accountId, id: call.id };
  let status = { accountId };
  const context = {
    cfg: config,
    accountId,
    account: settings?.resolveAccount?.(config, accountId) ?? config.channels[id].accounts[accountId],
    abortSignal: call.signal,
    log: logger,
    runtime: { log: logger.info, error: logger.error },
    channelRuntime: helpers,
    getStatus: () => status,
    setStatus: (next: object) => void (status = { ...status, ...next }),
  };
  listeners.unshift(listener);
  try {
    await request("connected", { listener: call.id, name: accountId });
    // Some listen until they are told to stop. Others set up and return, perhaps with the way to stop them.
    const [started] = await Promise.all([gateway?.startAccount?.(context), stopped(call)]);
    await started?.stop?.();
    await gateway?.stopAccount?.(context);
  } finally {
    listeners.splice(listeners.indexOf(listener), 1);
  }
}

/** Hands a message to the host, and returns once it is stored. The answer comes later, as a `send`. */
async function dispatch({ ctx, dispatcherOptions, dispatcher }: Loose): Promise<object> {
  const named = listeners.filter((it) => [ctx.OriginatingChannel, ctx.Provider, ctx.Surface].includes(it.channel));
  const listener = (named.length > 0 ? named : listeners).find((it) => it.accountId === (ctx.AccountId ?? "default"));
  if (!listener) throw new Error(`the account ${ctx.AccountId ?? "default"} is not listening`);
  const [context, deliver] = [crypto.randomUUID(), (dispatcherOptions ?? dispatcher)?.deliver];
  if (deliver) replies.set(context, deliver);
  if (replies.size > REMEMBERED_REPLIES) replies.delete(replies.keys().next().value ?? "");

  const bare = (address: unknown) => String(address ?? "").replace(new RegExp(`^${listener.channel}:`), "");
  const types: string[] = ctx.MediaTypes ?? [ctx.MediaType];
  const files: string[] = ctx.MediaPaths ?? ctx.MediaUrls ?? [ctx.MediaPath ?? ctx.MediaUrl ?? []].flat();
  const message = {
    id: String(ctx.MessageSid ?? context),
    conversation: { id: bare(ctx.OriginatingTo ?? ctx.To ?? ctx.From), thread: ctx.MessageThreadId?.toString() },
    kind: ["group", "channel"].includes(ctx.ChatType) ? ctx.ChatType : "direct",
    sender: { id: bare(ctx.SenderId ?? ctx.From), name: ctx.SenderName, username: ctx.SenderUsername },
    text: String(ctx.BodyForAgent ?? ctx.RawBody ?? ctx.Body ?? ""),
    mentioned: ctx.WasMentioned === true,
    title: ctx.GroupSubject,
    attachments: files.map((reference, at) => ({ reference, mimeType: types[at] ?? "application/octet-stream" })),
    context,
  };
  await request("deliver", { listener: listener.id, message });
  return { queuedFinal: true, counts: { tool: 0, block: 0, final: 1 } };
}

async function act({ channel, accountId, action, ...given }: Loose, call: Call): Promise<unknown> {
  const { outbound } = channels.get(channel);
  const { conversation, replyTo, context } = given.envelope ?? {};
  const target = {
    cfg: config,
    accountId,
    to: conversation?.id,
    threadId: conversation?.thread,
    replyToId: replyTo ?? undefined,
  };
  const [sendText, sendMedia] = ["sendText", "sendMedia"].map((name) =>
    [outbound, outbound?.attachedResults, outbound?.base].find((it) => it?.[name])?.[name]?.bind(outbound),
  );
  const idOf = (sent: Loose) => {
    if (sent?.ok === false) throw new Error(String(sent.error?.message ?? sent.error ?? "it was not sent"));
    return String(sent?.messageId ?? "");
  };
  const deliver = replies.get(context);
  if (action === "format")
    return (outbound?.chunker ?? chunkText)(given.markdown, outbound?.textChunkLimit ?? USUAL_LIMIT);
  if (action === "resolve") return { id: given.target };
  if (action === "send" && deliver) return idOf(await deliver({ text: given.part }, { kind: "final" }));
  if (action === "send" && sendText) return idOf(await sendText({ ...target, text: given.part }));
  if (action !== "sendFile" || !sendMedia) return null;
  return withFile(given.file.name, call.bytes, async (mediaUrl) =>
    idOf(await sendMedia({ ...target, text: "", mediaUrl })),
  );
}

async function withFile<T>(name: string, bytes: Uint8Array | undefined, use: (path: string) => Promise<T>): Promise<T> {
  const fs = await import("../platform/node/fs.ts");
  const folder = fs.mkdtempSync(`${plugin.data}/outgoing-`);
  const path = `${folder}/${name.replaceAll("/", "_")}`;
  fs.writeFileSync(path, bytes ?? "");
  return use(path).finally(() => fs.rmSync(folder, { recursive: true }));
}

async function download({ reference }: { reference: string }, { signal }: Call): Promise<WithBytes> {
  if (!/^https?:/.test(reference)) {
    return new WithBytes(null, (await import("../platform/node/fs.ts")).readFileSync(reference) as Uint8Array);
  }
  const response = await fetch(reference, { signal });
  if (!response.ok) throw new Error(`the attachment's server answered ${response.status}`);
  return new WithBytes(null, new Uint8Array(await response.arrayBuffer()));
}

/** `api.runtime.channel`. What a plugin works out about routes and sessions goes unused, since the host decides those. */
export const helpers = {
  reply: {
    dispatchReplyWithBufferedBlockDispatcher: dispatch,
    dispatchReplyFromConfig: dispatch,
    createReplyDispatcherWithTyping: (dispatcher: object) => ({ dispatcher, replyOptions: {}, markDispatchIdle() {} }),
    finalizeInboundContext: (context: object) => context,
    formatAgentEnvelope: ({ body }: { body: string }) => body,
    formatInboundEnvelope: ({ body }: { body: string }) => body,
    resolveEnvelopeFormatOptions: () => ({}),
  },
  routing: {
    resolveAgentRoute: ({ channel, accountId = "default", peer }: Loose) => ({
      agentId: "main",
      accountId,
      channel,
      sessionKey: `agent:main:${channel}:${peer?.kind}:${peer?.id}`,
      mainSessionKey: "agent:main:main",
    }),
  },
  session: { resolveStorePath: () => plugin.data, readSessionUpdatedAt() {}, async recordInboundSession() {} },
  activity: { record() {} },
  text: { chunkText, chunkMarkdownText: chunkText },
};

export const feature: Feature = {
  api: {
    registerChannel: (given) => channels.add((given.plugin ?? given).id, given.plugin ?? given),
  },
  serve: { listen, act, download },
  describe: () => ({ channels: channels.map((id, { meta }) => ({ id, label: meta?.label })) }),
};
