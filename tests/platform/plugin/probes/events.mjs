import EventEmitter, { once } from "node:events";
import { inherits } from "node:util";
import { failures } from "./failure.mjs";

export default {
  order() {
    const [emitter, heard] = [new EventEmitter(), []];
    const removed = () => heard.push("removed");
    emitter
      .on("x", (...args) => heard.push(args))
      .once("x", () => heard.push("once"))
      .once("x", removed)
      .off("x", removed);
    emitter.prependListener("x", function () {
      heard.push(this === emitter);
    });
    return [
      emitter.emit("x", 1, 2),
      emitter.emit("x"),
      emitter.emit("y"),
      heard,
      emitter.listenerCount("x"),
      emitter.eventNames(),
    ];
  },
  olderInheritance() {
    function Older() {
      EventEmitter.call(this);
    }
    inherits(Older, EventEmitter);
    return [
      new Older().on("x", () => {}).emit("x"),
      new Older().emit("x"),
      new Older() instanceof EventEmitter.EventEmitter,
    ];
  },
  awaited() {
    const emitter = new EventEmitter();
    setImmediate(() => emitter.emit("x", 1, 2));
    return once(emitter, "x");
  },
  errors: () =>
    failures(
      () => new EventEmitter().emit("error", new RangeError()),
      () => new EventEmitter().on("x"),
    ),
  target() {
    const [target, heard] = [new EventTarget(), []];
    target.addEventListener("x", (event) => heard.push(event.detail), { once: true });
    target.addEventListener("x", { handleEvent: (event) => event.preventDefault() });
    return [1, 2]
      .map((detail) => target.dispatchEvent(new CustomEvent("x", { detail, cancelable: detail === 2 })))
      .concat(heard);
  },
  async signals() {
    const controller = new AbortController();
    const either = AbortSignal.any([controller.signal, new AbortController().signal]);
    controller.abort("first");
    controller.abort("second");
    const timed = AbortSignal.timeout(1);
    await new Promise((resolve) => setTimeout(resolve, 2));
    return [either.reason, AbortSignal.abort().reason.name, timed.reason.name, timed.reason instanceof DOMException];
  },
};
