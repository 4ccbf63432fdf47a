// For the classes that are also called without `new`, or extended as in `EventEmitter.call(this)`.

export function callable<T extends new (...args: any[]) => object>(type: T): T {
  return new Proxy(type, {
    apply: (_type, self, args) => (self instanceof type ? Object.assign(self, new type(...args)) : new type(...args)),
  });
}
