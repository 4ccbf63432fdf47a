// Markdown that arrives in pieces. Each whole line is parsed once and never touched again, so a long reply costs no
// more for being streamed. The unfinished last line is drawn for now, and taken back when more comes.

import { h } from "../dom.js";
import { copyButton } from "../widgets.js";
import { inline } from "./inline.js";

const MAX_DEPTH = 12;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)]) {1,4}/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const FENCE = /^( *)(`{3,}(?![^`]*`)|~{3,}) *(\S*)/;
const HEADING = /^ {0,3}(#{1,6}) +/;
const TASK = /^\[([ xX])\] /;

/** @typedef {{node: HTMLElement, list?: HTMLElement, least: number, indent: number}} Container A quote, or an item. */
/**
 * The block that the next line may continue.
 * @typedef {{kind: "paragraph", node: HTMLElement, lastLine: string}
 *   | {kind: "code", node: HTMLElement, fence: string, indent: number}
 *   | {kind: "table", node: HTMLElement, alignments: string[]}} Leaf
 */

export class Markdown {
  element = h("div", "prose");
  /** @type {Container[]} Replaced, never changed, so that an earlier value can be put back. */
  #open = [];
  /** @type {Leaf | undefined} */
  #leaf;
  #unfinished = "";
  /** @type {ChildNode[]} */
  #added = [];

  /** @param {string} text */
  write(text) {
    for (const node of this.#added) node.remove();
    const lines = (this.#unfinished + text).split(/\r?\n/);
    this.#unfinished = lines.pop() ?? "";
    for (const line of lines) this.#line(line, true);

    const [open, leaf] = [this.#open, this.#leaf];
    this.#added = [];
    if (this.#unfinished) this.#line(this.#unfinished, false);
    [this.#open, this.#leaf] = [open, leaf];
  }

  end() {
    if (this.#unfinished) this.write("\n");
  }

  /** @type {(line: string, isWhole: boolean) => void} */
  #line(line, isWhole) {
    const { depth, rest } = this.#enter(line);
    if (this.#leaf?.kind === "code" && depth === this.#open.length) {
      const { node, fence, indent } = this.#leaf;
      if (rest.trim().startsWith(fence) && /^(`+|~+)$/.test(rest.trim())) this.#leaf = undefined;
      else this.#add(new Text(`${unindented(rest, indent)}\n`), node);
      return;
    }
    const list = this.#open[depth]?.list;
    if (depth < this.#open.length) [this.#open, this.#leaf] = [this.#open.slice(0, depth), undefined];
    this.#block(
      this.#begin(
        rest.replace(/^\t+/, (tabs) => "    ".repeat(tabs.length)),
        list,
      ),
      isWhole,
    );
  }

  /**
   * How many of the open containers the line is in, and what is left of it there.
   * @param {string} rest
   */
  #enter(rest) {
    let depth = 0;
    for (const { list, least, indent } of this.#open) {
      const isInside = list ? !rest.trim() || rest[0] === "\t" || rest.search(/\S/) >= least : QUOTE.test(rest);
      if (!isInside) break;
      rest = list ? unindented(rest, indent) : rest.replace(QUOTE, "");
      depth++;
    }
    return { depth, rest };
  }

  /**
   * Opens the quotes and items that the line starts with. An item joins `earlier`, if that is a list of its kind.
   * @type {(rest: string, earlier?: HTMLElement) => string}
   */
  #begin(rest, earlier) {
    const [quote, item] = [QUOTE.exec(rest), !RULE.test(rest) && ITEM.exec(rest)];
    const marker = quote || item;
    if (!marker || this.#open.length >= MAX_DEPTH) return rest;
    const [{ length: indent }, margin = "", start] = marker;
    const tag = start ? "ol" : "ul";
    const list = quote ? undefined : earlier?.localName === tag ? earlier : this.#add(h(tag, { start }));
    const node = this.#add(h(list ? "li" : "blockquote"), list);
    [this.#open, this.#leaf] = [[...this.#open, { node, list, least: margin.length + 2, indent }], undefined];
    return this.#begin(rest.slice(indent));
  }

  /** @type {(text: string, isWhole: boolean) => void} */
  #block(text, isWhole) {
    const [leaf, fence, heading] = [this.#leaf, FENCE.exec(text), HEADING.exec(text)];
    this.#leaf = undefined;
    if (!text.trim()) return;
    if (fence) {
      const node = h("code");
      const header = h(
        "header",
        {},
        h("span", {}, fence[3]),
        copyButton(() => node.textContent ?? ""),
      );
      this.#add(h("div", "code-block", header, h("pre", { tabindex: 0 }, node)));
      this.#leaf = { kind: "code", node, fence: fence[2], indent: fence[1].length };
    } else if (heading) {
      // The page's own title is the one h1.
      const tag = /** @type {const} */ (["h2", "h3", "h4"])[Math.min(heading[1].length, 3) - 1];
      this.#add(h(tag, {}, inline(text.slice(heading[0].length))));
    } else if (RULE.test(text)) this.#add(h("hr"));
    else if (leaf?.kind === "table" && text.includes("|")) {
      this.#add(row("td", text, leaf.alignments), leaf.node);
      this.#leaf = leaf;
    } else if (leaf?.kind === "paragraph" && leaf.lastLine.includes("|") && /^[\s|:-]+$/.test(text)) {
      if (isWhole) this.#table(leaf.node, leaf.lastLine, text);
    } else {
      const node = leaf?.kind === "paragraph" ? leaf.node : this.#add(h("p"));
      const task = this.#open.at(-1)?.list && TASK.exec(text);
      const box = task && h("input", { type: "checkbox", disabled: true, checked: task[1] !== " " });
      this.#add(h("span", "line", box, inline(task ? text.slice(task[0].length) : text, isWhole)), node);
      this.#leaf = { kind: "paragraph", node, lastLine: text };
    }
  }

  /**
   * The paragraph's last line has turned out to be the head of a table.
   * @type {(paragraph: HTMLElement, head: string, dashes: string) => void}
   */
  #table(paragraph, head, dashes) {
    (paragraph.childNodes.length > 1 ? paragraph.lastChild : paragraph)?.remove();
    const alignments = cells(dashes).map((cell) => (!cell.endsWith(":") ? "" : cell[0] === ":" ? "centre" : "end"));
    const node = h("tbody");
    this.#add(h("div", "table", h("table", {}, h("thead", {}, row("th", head, alignments)), node)));
    this.#leaf = { kind: "table", node, alignments };
  }

  /** @type {<Added extends ChildNode>(node: Added, parent?: HTMLElement) => Added} */
  #add(node, parent) {
    this.#added.push(node);
    return (parent ?? this.#open.at(-1)?.node ?? this.element).appendChild(node);
  }
}

/** @type {(text: string, most: number) => string} */
const unindented = (text, most) => (most ? text.replace(new RegExp(`^(\\t| {1,${most}})`), "") : text);

/** @param {string} line */
const cells = (line) =>
  line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/, 64)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));

/** @type {(tag: "th" | "td", line: string, alignments: string[]) => HTMLElement} */
const row = (tag, line, alignments) =>
  h("tr", {}, ...cells(line).map((cell, at) => h(tag, alignments[at] ?? "", inline(cell))));
