// Stored messages as elements.

import { h } from "../dom.js";
import { icon } from "../icons.js";
import { playersOf, textOf } from "./media.js";
import { Reply } from "./reply.js";

const ANNOUNCEMENT = /^\[Subagent \S+ \((.*)\) has ended: (\w+)\./;
/** What the gateway puts before a message that calls for skills. */
const SKILL_ORDERS = /^Read each of these skills first, and follow it:\n((?:.+\n?)+)\n?/;

/** @type {(text: string, media: HTMLElement[]) => HTMLElement} */
export function userMessage(text, media) {
  const [, label, status] = ANNOUNCEMENT.exec(text) ?? [];
  if (status) {
    const summary = h("summary", {}, icon("chevron"), `The subagent “${label}” has ended: ${status}`);
    return h("details", "thinking", summary, h("p", "thought", text));
  }
  const skills = Array.from(SKILL_ORDERS.exec(text)?.[1].matchAll(/^- (.+?): /gm) ?? [], (found) => found[1]);
  const words = text.replace(SKILL_ORDERS, "");
  const used = skills.length > 0 && h("p", "note", `With the skill ${skills.join(", ")}`);
  return h("article", { class: "user", "aria-label": "You" }, ...media, words && h("p", "bubble", words), used);
}

/** @type {(messages: Wire.Message[], load: import("./media.js").LoadMedia) => HTMLElement[]} */
export function replay(messages, load) {
  const elements = [];
  /** @type {Reply | undefined} */
  let reply;
  for (const message of messages) {
    if (message.role === "user") {
      reply?.end();
      reply = undefined;
      elements.push(userMessage(textOf(message.content), playersOf(message.content)));
      continue;
    }
    if (!reply) elements.push((reply = new Reply(load)).element);
    if (message.role === "toolResult") {
      reply.toolEnded(message.toolCallId, message.content, message.isError);
      continue;
    }
    for (const block of message.content) {
      if (block.type === "toolCall") reply.toolStarted(block.id, block.name, block.arguments);
      else if (block.type === "thinking") reply.thinking(block.thinking);
      else if (block.text.trim() !== "NO_REPLY") reply.assistant(block.text);
    }
    if (message.stopReason === "aborted") reply.note("Stopped.");
  }
  reply?.end();
  return elements;
}
