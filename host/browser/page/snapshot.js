// Lists one frame's accessibility tree, a row for each element that means something and for each run of text.

import { isControl, isUnspoken, nameOf, quote, roleOf, statesOf } from "./aria.js";
import { OPAQUE, closedRoots, eachChild, isBlock, numberOf, restsSince, shadowOf, squeeze } from "./dom.js";

/** Its depth, its words, its element's number if it gets a ref, and what it is.
 * @typedef {[number, string, number | null, "" | "text" | "control" | "frame"]} Row */

/** What an element takes from those around it.
 * @typedef {{depth: number, muted: boolean, pointer: boolean, inControl: boolean}} Within */

/** Elements that may have a closed shadow root, and that the host has not looked at.
 * @type {Element[]} */
export const suspects = [];

/** The controls in this many rows have their places noted, which spares a click on one the wait for a frame. */
const PLACED_ROWS = 500;
const AREA_NAME_CHARS = 60;

export class Snapshot {
  /** @type {Row[]} */
  rows = [];
  /** Text that has no row yet. */
  run = "";
  /** @type {import("./aria.js").Labels} */
  labels = new Map();
  /** Nothing marks a place to drop on, so where there is something to drag, every block with an id gets a ref. */
  drags = document.querySelector("[draggable=true]") !== null;

  /** @param {Element} root
   * @param {boolean} urls */
  constructor(root, urls) {
    this.urls = urls;
    suspects.length = 0;
    this.visit(root, { depth: 0, muted: false, pointer: false, inControl: false });
    this.endRun(0);
  }

  /** @param {number} depth */
  endRun(depth) {
    const text = this.run && squeeze(this.run);
    if (text) this.rows.push([depth, quote(text), null, "text"]);
    this.run = "";
  }

  /** @param {Element} element
   * @param {Within} within */
  visit(element, within) {
    const style = getComputedStyle(element);
    if (style.display === "none" || isUnspoken(element)) return;
    if (mayHideRoot(element)) suspects.push(element);
    const [shown, pointer] = [style.visibility === "visible", style.cursor === "pointer"];
    const role = shown ? roleOf(element) || this.guessRole(element, pointer && !within.pointer, within) : "";
    const breaks = role !== "" || isBlock(style);
    if (breaks) this.endRun(within.depth);
    if (element.localName === "br") this.run += " ";

    const row = role ? this.describe(element, role, within) : null;
    const first = row ? this.rows.push(row.row) : 0;
    const inner = {
      depth: within.depth + (row ? 1 : 0),
      muted: within.muted || Boolean(row?.saysItsText) || labelsShownControl(element),
      pointer,
      inControl: within.inControl || Boolean(row?.saysItsText),
    };
    if (!OPAQUE.has(element.localName) && role !== "image" && style.contentVisibility !== "hidden") {
      eachChild(element, (child) => {
        if (child instanceof Element) this.visit(child, inner);
        else if (child instanceof Text && shown && !inner.muted) this.run += child.data;
      });
    }
    if (breaks) this.endRun(inner.depth);
    if (row && !row.name) this.shorten(row.row, role, this.rows.length - first);
  }

  /** A role for what a person could use although its author gave it none.
   * @param {Element} element
   * @param {boolean} pointer
   * @param {Within} within */
  guessRole(element, pointer, within) {
    if (element === document.body || element === document.documentElement || within.inControl) return "";
    const control = element instanceof HTMLLabelElement && element.control;
    if (control) return control.checkVisibility() ? "" : "clickable";
    if (pointer || element.hasAttribute("onclick") || element.getAttribute("tabindex") === "0") return "clickable";
    return element.getAttribute("draggable") === "true" || (this.drags && element.id) ? "generic" : "";
  }

  /** @param {Element} element
   * @param {string} role
   * @param {Within} within */
  describe(element, role, within) {
    const draggable = element.getAttribute("draggable") === "true";
    const control = isControl(role) || draggable || role === "generic" || element.hasAttribute("onclick");
    if (within.muted && !control && role !== "iframe") return null;
    const whole = nameOf(element, role, this.labels);
    // A large clickable area, such as a card, is named by its first words and listed by its parts.
    const large = role === "clickable" && whole.length > AREA_NAME_CHARS;
    const name = large ? `${whole.slice(0, AREA_NAME_CHARS)}…` : whole;
    if (role === "image" && !name && getComputedStyle(element).cursor !== "pointer") return null;

    let words = (name ? `${role} ${quote(name)}` : role) + statesOf(element, role) + (draggable ? " draggable" : "");
    if (role === "generic" && element.id) words += ` id=${quote(element.id)}`;
    if (this.urls && element instanceof HTMLAnchorElement) words += ` url=${quote(element.href)}`;
    if (control && this.rows.length < PLACED_ROWS) restsSince(element);
    const kind = role === "iframe" ? "frame" : control ? "control" : "";
    const numbered = kind || name || role === "image" || role === "canvas" || (this.drags && element.id);
    /** @type {Row} */
    const row = [within.depth, words, numbered ? numberOf(element) : null, kind];
    const holdsValue = role === "textbox" || role === "combobox" || role === "listbox";
    return { row, name, saysItsText: isControl(role) && name !== "" && !holdsValue && !large };
  }

  /** Puts a nameless element's only text on its own line, and leaves out one that has nothing at all.
   * @param {Row} row
   * @param {string} role
   * @param {number} children */
  shorten(row, role, children) {
    const last = this.rows[this.rows.length - 1];
    if (children === 1 && last[3] === "text") row[1] = `${role} ${last[1]}${row[1].slice(role.length)}`;
    else if (children > 0 || row[2] !== null || /cell|header/.test(role)) return;
    this.rows.pop();
  }
}

/** Such a label's text is already in its control's name.
 * @param {Element} element */
function labelsShownControl(element) {
  const control = element instanceof HTMLLabelElement && element.control;
  return Boolean(control && control.checkVisibility() && !control.matches("[aria-label], [aria-labelledby]"));
}

/** A custom element, or one that takes up room with nothing in it.
 * @param {Element} element */
function mayHideRoot(element) {
  const tag = element.localName;
  const empty = (tag === "div" || tag === "span") && !element.firstElementChild && !element.textContent?.trim();
  const likely = empty || tag.includes("-");
  if (!likely || shadowOf(element) || closedRoots.has(element)) return false;
  return tag.includes("-") ? element.matches(":defined") : /** @type {HTMLElement} */ (element).offsetHeight > 0;
}
