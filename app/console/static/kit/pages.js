import { useState } from "preact/hooks";
import { html } from "./html.js";
import { useGet } from "./loading.js";

/**
 * One page of a list at a time. A new `url` starts from the first.
 * @template Item
 * @param {string} url
 * @param {{version?: unknown, every?: (page: Page<Item>) => number}} [options]
 * @returns {Loaded<Page<Item>> & {pager: Children}}
 */
export function usePages(url, options) {
  const [trail, setTrail] = useState({ url, cursors: /** @type {number[]} */ ([]) });
  if (trail.url !== url) setTrail({ url, cursors: [] });
  const cursors = trail.url === url ? trail.cursors : [];
  const cursor = cursors.length ? `${url.includes("?") ? "&" : "?"}cursor=${cursors.at(-1)}` : "";
  /** @type {Loaded<Page<Item>>} */
  const loaded = useGet(url + cursor, { ...options, keep: true });
  const next = loaded.data?.next ?? null;

  /** @param {string} name @param {number[] | null} to */
  const turn = (name, to) => html`<button
    type="button"
    aria-disabled=${!to}
    onClick=${() => to && !loaded.loading && setTrail({ url, cursors: to })}
  >${name}</button>`;
  const pager =
    (cursors.length > 0 || next !== null) &&
    html`<div class="row pager">
      ${turn("Previous", cursors.length ? cursors.slice(0, -1) : null)}
      <span class="muted">Page ${cursors.length + 1}</span>
      ${turn("Next", next === null ? null : [...cursors, next])}
    </div>`;
  return { ...loaded, pager };
}
