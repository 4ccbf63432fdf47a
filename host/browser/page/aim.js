// Finds the point at which the mouse would reach an element, or says what is in the way.

import { isDisabled, nameOf, quote, roleOf } from "./aria.js";
import { lineage, restsSince, shadowOf, squeeze } from "./dom.js";

/** @typedef {{x: number, y: number} | {obstacle: string}} Aim */

const REST_MS = 100;
const PRESSES = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

/** A frame that is out of sight is not drawn, so time also ends the wait. */
export const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 200);
  });

/** @param {Element} element */
export const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

/** @param {Element} element */
export function describeElement(element) {
  const name = nameOf(element, roleOf(element), new Map()) || squeeze(element.textContent ?? "");
  const mark = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  return `<${(element.localName + mark).slice(0, 60).toWellFormed()}>${name && ` ${quote(name.slice(0, 60))}`}`;
}

/** @param {number} x
 * @param {number} y */
function elementFromPoint(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; hit && (inner = shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
  return hit;
}

/** Whether a press on `hit` goes to `element`: it is inside it, on its label, or on text that it shows in a slot.
 * @param {Element | null} hit
 * @param {Element} element */
const reaches = (hit, element) =>
  lineage(hit).some((it) => it === element || (it instanceof HTMLLabelElement && it.control === element)) ||
  [...element.querySelectorAll("slot")].some((slot) => slot.assignedNodes().some((it) => it.parentNode === hit));

/** The middle of each part that is in the window.
 * @param {Element} element */
function middles(element) {
  return [...element.getClientRects()].flatMap(({ left, right, top, bottom }) => {
    const [x1, x2] = [Math.max(left, 0), Math.min(right, innerWidth)];
    const [y1, y2] = [Math.max(top, 0), Math.min(bottom, innerHeight)];
    return x2 - x1 >= 1 && y2 - y1 >= 1 ? [{ x: (x1 + x2) / 2, y: (y1 + y2) / 2 }] : [];
  });
}

/** @param {Element} element */
const freePoint = (element) => middles(element).find(({ x, y }) => reaches(elementFromPoint(x, y), element));

/** An element that is where a snapshot saw it needs no watching. Otherwise one frame shows what a script moves, and an
 * animation that has just begun needs a second.
 * @param {Element} element */
async function isStill(element) {
  const [now, since] = [performance.now(), restsSince(element)];
  const animated = lineage(element).some((it) => it.getAnimations().length > 0);
  if (animated) await nextFrame();
  if (animated || now - since < REST_MS) await nextFrame();
  return restsSince(element) === since;
}

/** @param {Element} element
 * @param {boolean} mustBeEnabled
 * @returns {Promise<Aim>} */
export async function aimAt(element, mustBeEnabled) {
  // A styled checkbox is often a speck, with its label drawn in its place.
  const label = element instanceof HTMLInputElement && element.offsetWidth <= 1 && element.labels?.[0];
  const surface = label || element;
  if (!isShown(surface)) return { obstacle: "it is not visible" };
  if (mustBeEnabled && isDisabled(element)) return { obstacle: "it is disabled" };
  if (!freePoint(surface) || window !== top) {
    const block = freePoint(surface) ? "nearest" : "center";
    surface.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    // The browser sends the mouse to a frame by where it last drew it.
    if (window !== top) await nextFrame().then(nextFrame);
  }
  if (!(await isStill(surface))) return { obstacle: "it is still moving" };
  const [free, [middle]] = [freePoint(surface), middles(surface)];
  const cover = !free && middle && elementFromPoint(middle.x, middle.y);
  return free ?? { obstacle: cover ? `it is covered by ${describeElement(cover)}` : "it is not visible" };
}

/** Where a point of a frame is in the window around it.
 * @param {HTMLElement} frame
 * @param {number} x
 * @param {number} y */
export function outside(frame, x, y) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = box.width / frame.offsetWidth || 1;
  return {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale,
  };
}

/** @param {HTMLElement} frame
 * @param {number} x
 * @param {number} y
 * @returns {Aim} */
export function aimThrough(frame, x, y) {
  const point = outside(frame, x, y);
  const hit = elementFromPoint(point.x, point.y);
  if (hit === frame) return point;
  frame.scrollIntoView({ block: "center", behavior: "instant" });
  return { obstacle: hit ? `its frame is covered by ${describeElement(hit)}` : "its frame is not visible" };
}

/** @type {{stop: AbortController, hit?: boolean, other?: string} | undefined} */
let watch;

/** Until `endWatch`, keeps from the page a press that lands elsewhere, as when hovering brings up a cover.
 * @param {Element} element */
export function watchPresses(element) {
  endWatch();
  const mine = (watch = /** @type {NonNullable<typeof watch>} */ ({ stop: new AbortController() }));
  /** @param {Event} event */
  const check = (event) => {
    if (!event.isTrusted || mine.hit || !(event instanceof MouseEvent)) return;
    const hit = elementFromPoint(event.clientX, event.clientY);
    mine.hit = !mine.other && reaches(hit, element);
    if (mine.hit) return;
    mine.other ??= hit ? describeElement(hit) : "something";
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  // The host may be cut off before it ends the watch, and a person's clicks must then work again.
  const signal = AbortSignal.any([mine.stop.signal, AbortSignal.timeout(5000)]);
  for (const type of PRESSES) addEventListener(type, check, { capture: true, signal });
}

export function endWatch() {
  const other = watch?.other;
  watch?.stop.abort();
  watch = undefined;
  return other ? { obstacle: `it is covered by ${other}` } : {};
}
