import { address } from "./address.js";
import { Store } from "./store.js";

/** @returns {Route} */
function read() {
  const [path, ...search] = location.hash.slice(1).split("?");
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  return { path: path.split("/").filter(Boolean), query };
}

/** It is all in the fragment, so neither a search nor a sign-in code reaches a server's log. */
export const currentRoute = new Store(read());
addEventListener("hashchange", () => currentRoute.set(read()));

/**
 * @param {string} link such as `#/upload`
 * @param {{replace?: boolean}} [options] whether Back should skip the page that is left
 */
export function go(link, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link);
  currentRoute.set(read());
}

/** The link to the current screen with some of its query changed. @param {Query} changes */
export function linkWith(changes) {
  const { path, query } = currentRoute.value;
  return address(`#/${path.join("/")}`, { ...query, ...changes });
}
