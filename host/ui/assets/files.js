// Files from the person's machine: picked, dropped, and read for a request.

import { h } from "./dom.js";
import { size } from "./format.js";

/** In base64, this much fits one frame of the WebSocket. */
const MAX_BYTES = 18 * 2 ** 20;

/** @param {File[]} files Those of one request. */
export function checkSize(files) {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (bytes > MAX_BYTES) throw new Error(`That is ${size(bytes)}, and at most ${size(MAX_BYTES)} can be sent at once.`);
}

/** @type {(file: File) => Promise<string>} */
export const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result).split(",").at(-1) ?? ""));
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsDataURL(file);
  });

/**
 * Lets files be dropped on `target`, and returns a hidden input whose `click` picks them instead.
 * @type {(target: HTMLElement, accept: string, hint: string, take: (files: File[]) => unknown) => HTMLInputElement}
 */
export function receiveFiles(target, accept, hint, take) {
  target.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    target.dataset.drop = hint;
  });
  target.addEventListener("dragleave", () => delete target.dataset.drop);
  target.addEventListener("drop", (event) => {
    delete target.dataset.drop;
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  });
  const input = h("input", { type: "file", accept, multiple: true, hidden: true });
  input.addEventListener("change", () => {
    take([...(input.files ?? [])]);
    input.value = "";
  });
  return input;
}
