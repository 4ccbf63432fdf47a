// Completes a `/` command at the start of a message, and a `$` skill anywhere in it.

import { fill, h } from "../dom.js";

/** @typedef {{name: string, description: string}} Choice */

export class Picker {
  element = h("div", { class: "picker", id: "picker", role: "listbox", "aria-label": "Suggestions", hidden: true });
  /** @type {Choice[]} */
  #matches = [];
  /** @type {{sign: string, choices: Promise<Choice[]>} | undefined} Fetched once each time that the picker opens. */
  #fetched;
  #active = 0;
  #input;
  #load;

  /**
   * @param {HTMLTextAreaElement} input
   * @param {(sign: string) => Promise<Choice[]>} load
   */
  constructor(input, load) {
    this.#input = input;
    this.#load = load;
    input.setAttribute("aria-controls", "picker");
    input.addEventListener("input", () => this.#search());
    for (const event of ["blur", "click"]) input.addEventListener(event, () => this.close());
    this.element.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /**
   * Whether the key was for the picker.
   * @param {string} key
   */
  press(key) {
    const count = this.#matches.length;
    if (!count) return false;
    if (key === "Escape") this.close();
    else if (key === "ArrowDown" || key === "ArrowUp") {
      this.#active = (this.#active + (key === "ArrowUp" ? count - 1 : 1)) % count;
      this.#draw();
    } else if (key === "Tab" || (key === "Enter" && this.#word()?.typed !== this.#matches[this.#active].name)) {
      this.#choose(this.#matches[this.#active]);
    } else return false;
    return true;
  }

  close() {
    [this.#matches, this.#fetched] = [[], undefined];
    this.#draw();
  }

  /** The word that the caret ends, if it is one to complete. */
  #word() {
    const before = this.#input.value.slice(0, this.#input.selectionStart);
    const found = /(^\/|(?<=^|\s)\$)([\p{L}\p{N}_-]*)$/u.exec(before);
    return found && { sign: found[1], typed: found[2].toLowerCase(), start: found.index + 1 };
  }

  async #search() {
    const word = this.#word();
    if (!word) return this.close();
    const { sign, typed } = word;
    if (this.#fetched?.sign !== sign) this.#fetched = { sign, choices: this.#load(sign).catch(() => []) };
    const fetched = this.#fetched;
    const choices = await fetched.choices;
    if (fetched !== this.#fetched) return;
    const rank = (/** @type {Choice} */ { name }) =>
      name === typed ? 0 : name.toLowerCase().indexOf(typed) + 1 || NaN;
    this.#matches = choices.filter((choice) => rank(choice) >= 0).toSorted((a, b) => rank(a) - rank(b));
    this.#active = 0;
    this.#draw();
  }

  /** @param {Choice} choice */
  #choose({ name }) {
    const word = this.#word();
    if (word) this.#input.setRangeText(`${name} `, word.start, this.#input.selectionStart, "end");
    this.#input.dispatchEvent(new Event("input"));
  }

  #draw() {
    const options = this.#matches.map((choice, at) => {
      const attributes = { id: `choice-${at}`, role: "option", "aria-selected": String(at === this.#active) };
      const label = [h("b", {}, this.#fetched?.sign + choice.name), h("span", {}, choice.description)];
      return h("div", { ...attributes, onclick: () => this.#choose(choice) }, ...label);
    });
    fill(this.element, ...options).hidden = !options.length;
    this.#input.setAttribute("aria-activedescendant", options[this.#active]?.id ?? "");
    options[this.#active]?.scrollIntoView({ block: "nearest" });
  }
}
