// One line of Markdown as DOM nodes, in one pass. What is not understood stays text, and so does all HTML.

import { h } from "../dom.js";

const MAX_OPEN_MARKS = 16;
const TOKEN = [
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<ticks>`+)/,
  /(?<mark>\*{1,3}|_{1,3}|~~)/,
  /(?<opener>!?\[)/,
  /\](?:\((?<target>[^\s()]*(?:\([^\s()]*\)[^\s()]*)?)(?: "[^"]*")?\))?/,
  /(?<url>https?:\/\/[!#-'+-;=?-Z_a-z~]*[\w/=#&%+-])/,
]
  .map((pattern) => pattern.source)
  .join("|");
const WORD = /[\p{L}\p{N}]/u;

/** @typedef {Node | string} Piece */

/**
 * @param {string} text
 * @param {boolean} [isWhole] If not, emphasis that is still open is drawn as if closed, so that no stars flash by.
 */
export function inline(text, isWhole = true) {
  /** @type {Piece[]} */
  const pieces = [];
  /** @type {{mark: string, at: number}[]} Each is in `pieces` as text until something closes it. */
  const open = [];
  /** @type {Set<string>} Runs of backticks that the rest of the line is known to lack. */
  const unclosed = new Set();
  const tokens = new RegExp(TOKEN, "g");
  let done = 0;

  /** @param {string} mark */
  function begin(mark) {
    if (open.length < MAX_OPEN_MARKS) open.push({ mark, at: pieces.length });
    pieces.push(mark);
  }

  /** @type {(depth: number, wrap: (content: DocumentFragment) => Piece) => void} */
  function end(depth, wrap) {
    const [{ at }] = open.splice(depth);
    pieces.push(wrap(joined(pieces.splice(at).slice(1))));
  }

  /** @param {string} ticks */
  function code(ticks) {
    const closer = new RegExp(`(?<!\`)${ticks}(?!\`)`, "g");
    closer.lastIndex = done;
    const found = ticks.length <= 4 && !unclosed.has(ticks) && closer.exec(text);
    pieces.push(found ? h("code", {}, text.slice(done, found.index).replace(/^ (.*) $/, "$1")) : ticks);
    if (found) done = tokens.lastIndex = closer.lastIndex;
    else unclosed.add(ticks);
  }

  /** @type {(mark: string, before: string, after: string) => void} */
  function emphasis(mark, before, after) {
    const isInWord = (/** @type {string} */ neighbour) => mark[0] === "_" && WORD.test(neighbour);
    // The last three stars of `**a *b***` close two marks, the inner one first.
    const depth = open.findLastIndex((it) => it.mark === mark || (mark.length === 3 && it.mark[0] === mark[0]));
    if (depth >= 0 && before.trim() && !isInWord(after)) {
      const closed = open[depth].mark;
      end(depth, (content) => emphasised(closed, content));
      if (closed !== mark) emphasis(mark.slice(closed.length), before, after);
    } else if (after.trim() && !isInWord(before)) begin(mark);
    else pieces.push(mark);
  }

  for (let token; (token = tokens.exec(text));) {
    const { escaped, ticks, mark, opener, target, url } = token.groups ?? {};
    const bracket = open.findLastIndex((it) => it.mark.endsWith("["));
    pieces.push(text.slice(done, token.index));
    done = tokens.lastIndex;
    if (escaped) pieces.push(escaped);
    else if (ticks) code(ticks);
    else if (mark) emphasis(mark, text.charAt(token.index - 1), text.charAt(done));
    else if (opener) begin(opener);
    else if (url) pieces.push(bracket < 0 ? link(url, url) : url);
    else if (bracket >= 0 && target) {
      const wrap = open[bracket].mark === "![" ? image : link;
      end(bracket, (content) => wrap(target, content));
    } else {
      if (bracket >= 0) open.splice(bracket, 1);
      pieces.push(token[0]);
    }
  }
  pieces.push(text.slice(done));
  for (const [depth, { mark }] of isWhole ? [] : [...open.entries()].toReversed()) {
    if (!mark.endsWith("[")) end(depth, (content) => emphasised(mark, content));
  }
  return joined(pieces);
}

/** @param {Piece[]} pieces */
function joined(pieces) {
  const fragment = new DocumentFragment();
  let run = "";
  for (const piece of pieces) {
    if (typeof piece === "string") run += piece;
    else {
      fragment.append(run, piece);
      run = "";
    }
  }
  fragment.append(run);
  return fragment;
}

/** @type {(mark: string, content: Node) => Node} */
function emphasised(mark, content) {
  if (mark === "~~") return h("del", {}, content);
  return mark.length === 1 ? h("em", {}, content) : h("strong", {}, mark.length === 3 ? h("em", {}, content) : content);
}

/** @type {(href: string, content: Piece) => Piece} */
function link(href, content) {
  const attributes = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  return /^(https?:\/\/|mailto:)/i.test(href) ? h("a", attributes, content) : content;
}

/**
 * An image elsewhere becomes a link: fetching it would let a model send data out with nobody's consent.
 * @type {(src: string, content: DocumentFragment) => Piece}
 */
function image(src, { textContent: alt }) {
  return /^data:image\/(png|jpeg|gif|webp);base64,/.test(src) ? h("img", { src, alt }) : link(src, alt || "image");
}
