import { html } from "../kit/html.js";
import { ClassTag, classColour, Name, Post } from "../kit/text.js";
import { letter, Picture } from "./picture.js";

/** @param {Api["Tie"]} tie */
function inWords({ kind, way }) {
  const name = kind.replaceAll("_", " ");
  if (kind === "reply") {
    return { to: "It replies to this", from: "A reply to it", group: "A reply to the same" }[way];
  }
  if (way === "group") return kind === "engagement" ? "Shared audience" : `Same ${name}`;
  return kind === "link" ? "Linked" : `${way === "to" ? "Its" : "Incoming"} ${name}`;
}

/**
 * Only experts' labels show, so it gives away nothing of the model's.
 * @param {{graph: Graph, of: Api["Neighbourhood"], linkTo?: (node: string) => string,
 *   revealed?: boolean}} props
 */
export function Neighbourhood({ graph, of, linkTo, revealed }) {
  if (!of.items.length) return html`<p class="muted">No other post is linked to this one.</p>`;
  return html`
    <${Picture} graph=${graph} of=${of} />
    <ul class="near-list">
      ${of.items.map(({ node, text, label, ties }, position) => {
        const relation = html`<${Name} of=${[...new Set(ties.map(inWords))].join(" · ")} />`;
        return html`<li key=${node}>
          <span class="near-letter" style=${{ "--colour": classColour(graph, label) }}>
            ${letter(position)}
          </span>
          <div class="row spread">
            <small class="muted">${linkTo ? html`<a href=${linkTo(node)}>${relation}</a>` : relation}</small>
            ${label !== null && html`<${ClassTag} graph=${graph} name=${label} />`}
          </div>
          <${Post} text=${text} limit=${180} revealed=${revealed} />
        </li>`;
      })}
    </ul>
    ${of.more && html`<small class="muted">It has more neighbours than these.</small>`}`;
}
