// `node:async_hooks`: values that follow code across `await` and timers.

import { native, type Scope } from "../native.ts";

function within<T>(scope: Scope | undefined, action: () => T): T {
  const outer = native.enter(scope);
  try {
    return action();
  } finally {
    native.enter(outer);
  }
}

export class AsyncLocalStorage<Store> {
  static snapshot() {
    const scope = native.scope();
    return <T>(action: (...args: any[]) => T, ...args: unknown[]) => within(scope, () => action(...args));
  }

  static bind<T>(action: (...args: any[]) => T) {
    return AsyncLocalStorage.snapshot().bind(undefined, action);
  }

  #scopeWith(store: Store | undefined): Scope {
    const scope = native.scope();
    return { call: scope?.call ?? 0, stores: new Map(scope?.stores).set(this, store) };
  }

  getStore(): Store | undefined {
    return native.scope()?.stores?.get(this) as Store | undefined;
  }

  run<T>(store: Store | undefined, action: (...args: any[]) => T, ...args: unknown[]): T {
    return within(this.#scopeWith(store), () => action(...args));
  }

  exit<T>(action: (...args: any[]) => T, ...args: unknown[]): T {
    return this.run(undefined, action, ...args);
  }

  enterWith(store: Store): void {
    native.enter(this.#scopeWith(store));
  }
}
