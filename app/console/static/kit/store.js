import { useLayoutEffect, useReducer } from "preact/hooks";

/**
 * A value that lives outside any component.
 * @template Value
 */
export class Store {
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /** @param {Value} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {Value} value */
  set(value) {
    this.value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  /** Returns the function that stops listening. @param {() => void} listener */
  listen(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/**
 * A store that outlasts the page, and that all tabs share.
 * @template Value
 * @param {string} name
 * @param {Value} initial
 * @returns {Store<Value>}
 */
export function remembered(name, initial) {
  const key = `sitgraph.${name}`;
  const read = () => JSON.parse(localStorage.getItem(key) ?? JSON.stringify(initial));
  const store = new Store(read());
  store.listen(() => localStorage.setItem(key, JSON.stringify(store.value)));
  addEventListener("storage", (event) => event.key === key && store.set(read()));
  return store;
}

/**
 * @template Value
 * @param {Store<Value>} store
 */
export function useStore(store) {
  const [, rerender] = useReducer((/** @type {number} */ count) => count + 1, 0);
  useLayoutEffect(() => store.listen(() => rerender(undefined)), [store]);
  return store.value;
}
