import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { moment } from "../kit/format.js";
import { html } from "../kit/html.js";
import { useKeys } from "../kit/keys.js";
import { Card } from "../kit/layout.js";
import { blurring } from "../kit/preferences.js";
import { useStore } from "../kit/store.js";
import { Facts, Name, Post } from "../kit/text.js";
import { Neighbourhood } from "../neighbourhood/neighbourhood.js";
import { ClassChange } from "./class-change.js";
import { KeyButton } from "./key-button.js";

/**
 * One post beside its neighbours. Below it go the `children`, which are told if it is revealed.
 * They stay, and keep the focus, while the `lull` stands in for a post.
 * @param {{graph: Graph, item?: Omit<Api["LeasedItem"], "text_version">, near?: Api["Neighbourhood"],
 *   lull?: Children, children: (revealed: boolean) => Children}} props
 */
export function Bench({ graph, item, near, lull, children }) {
  const [revealedNode, setRevealedNode] = useState(/** @type {string | null} */ (null));
  const [isBlurring, revealed] = [useStore(blurring), revealedNode === item?.node];
  const bench = useRef(/** @type {HTMLElement | null} */ (null));
  useKeys({ b: () => blurring.set(!isBlurring) });
  useLayoutEffect(() => {
    for (const part of bench.current?.querySelectorAll(".review-scroll") ?? []) part.scrollTop = 0;
  }, [item?.node]);

  return html`<div class=${item ? "review-bench" : "narrow"} ref=${bench}>
    <div class="stack">
      ${
        item
          ? html`<section class="card stack">
        <div class="row spread muted">
          <small><${Name} of=${item.node} />${item.created_at && ` · ${moment(item.created_at)}`}</small>
          ${
            isBlurring &&
            html`<${KeyButton} letter="r" onPress=${() => setRevealedNode(revealed ? null : item.node)}>
              ${revealed ? "Blur again" : "Reveal all"}
            <//>`
          }
        </div>
        <article class="review-post review-scroll stack" aria-label="Post" aria-live="polite" tabindex="0">
          <${Post} key=${item.node} text=${item.text} limit=${4000} revealed=${revealed} />
          <${Facts} of=${item.metadata ?? {}} blurred=${isBlurring && !revealed} />
        </article>
      </section>`
          : lull
      }
      ${children(revealed)}
    </div>
    ${
      item &&
      html`<${Card} title="Linked posts">
      <div class="review-near review-scroll stack" role="group" aria-label="Linked posts" tabindex="0">
        ${
          near
            ? html`<${Neighbourhood} key=${item.node} graph=${graph} of=${near} revealed=${revealed} />`
            : html`<p class="muted loading">Loading…</p>`
        }
      </div>
    <//>`
    }
    <${ClassChange} classes=${graph.classes} />
  </div>`;
}
