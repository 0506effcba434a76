import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside any component. Those that call useStore on it are drawn again when it changes. */
export class Store<Value> {
  private readonly listeners = new Set<(value: Value) => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: (value: Value) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, update] = useState(store.value);
  useLayoutEffect(() => store.subscribe(update), [store]);
  return store.value;
}
