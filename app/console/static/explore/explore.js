import { useLayoutEffect, useRef } from "preact/hooks";
import { useKeptFocus } from "../kit/focus.js";
import { html } from "../kit/html.js";
import { Tabs } from "../kit/layout.js";
import { linkWith } from "../kit/router.js";
import { Filters } from "./filters.js";
import { PostPanel } from "./post-panel.js";
import { Results } from "./results.js";
import { Suspects } from "./suspects.js";
import { nodeLink, viewOf } from "./view.js";

/** @param {ScreenProps} props */
export function Explore({ graph, me, route: { query } }) {
  const [view, open] = [viewOf(graph, query), query.node];
  const hasClasses = graph.config.task === "node";
  const isSuspects = hasClasses && query.show === "suspects";
  const links = [
    { name: "Posts", href: linkWith({ show: null, node: null }), current: !isSuspects },
    {
      name: "Suspect labels",
      href: linkWith({ show: "suspects", node: null }),
      current: isSuspects,
    },
  ];
  return html`
    ${hasClasses && html`<${Tabs} label="Explore" links=${links} />`}
    <div class="explore" ref=${useKeptFocus()}>
      <div class="stack" ref=${useReturningFocus(open)}>
        ${
          isSuspects
            ? html`<${Suspects} graph=${graph} me=${me} open=${open} />`
            : html`
              <${Filters} graph=${graph} view=${view} query=${query} />
              <${Results} graph=${graph} view=${view} open=${open} />`
        }
      </div>
      ${open && html`<${PostPanel} key=${open} graph=${graph} me=${me} node=${open} />`}
    </div>`;
}

/** When a post is closed, the focus goes back to its row in the list. @param {string} [open] */
function useReturningFocus(open) {
  const [list, last] = [useRef(/** @type {HTMLElement | null} */ (null)), useRef(open)];
  useLayoutEffect(() => {
    const closed = last.current;
    last.current = open;
    if (open || !closed || !list.current || document.activeElement !== document.body) return;
    const links = [...list.current.querySelectorAll("a")];
    const row = links.find((link) => link.getAttribute("href") === nodeLink(closed));
    (row ?? list.current.querySelector("h2"))?.focus();
  }, [open]);
  return list;
}
