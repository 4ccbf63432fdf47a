// Pictures and recordings: those in a message, and those that the gateway keeps as files.

import { fill, h } from "../dom.js";
import { iconButton } from "../widgets.js";

/** The gateway names each file that it keeps by 32 digits. */
const KEPT_FILE = /\.openclaw\/media\/([\da-f]{32}\.\w+)/g;

/** @typedef {(name: string) => Promise<{mimeType: string, data: string}>} LoadMedia */

/** @param {{mimeType: string, data: string}} media */
export function player({ mimeType, data }) {
  const src = `data:${mimeType};base64,${data}`;
  if (mimeType.startsWith("audio/")) return h("audio", { src, controls: true });
  const enlarge = () => {
    const close = () => dialog.close();
    const dialog = h("dialog", { class: "lightbox", onclick: close, onclose: () => dialog.remove() });
    fill(dialog, h("img", { src, alt: "" }), iconButton("close", "Close", close));
    document.body.appendChild(dialog).showModal();
  };
  return h(
    "button",
    { type: "button", class: "picture", onclick: enlarge },
    h("img", { src, alt: "Enlarge the image" }),
  );
}

/** @type {(gateway: import("../gateway.js").Gateway, sessionKey: string) => LoadMedia} */
export const mediaOf = (gateway, sessionKey) => (name) => gateway.call("media.get", { sessionKey, name });

/** @param {string} text */
export const keptNames = (text) => Array.from(text.matchAll(KEPT_FILE), (found) => found[1]).slice(0, 16);

/** @type {(name: string, load: LoadMedia) => HTMLElement} */
export function keptFile(name, load) {
  const place = h("div", "media");
  load(name).then(
    (media) => fill(place, player(media)),
    () => fill(place, h("p", "note", "This file has expired.")),
  );
  return place;
}

/** @param {Wire.Content[]} content */
export const textOf = (content) => content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");

/** @param {Wire.Content[]} content */
export const playersOf = (content) =>
  content.flatMap((part) => (part.type !== "text" && /^(image|audio)\//.test(part.mimeType) ? player(part) : []));
