import { percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { ClassTag, Name, Post } from "../kit/text.js";
import { nodeLink, SOURCES } from "./view.js";

/**
 * A row that is dealt with makes way for the next, which a double click would then decide unread.
 * @param {MouseEvent} event
 */
const once = (event) => event.detail > 1 && event.stopPropagation();

/**
 * A post in a list, with the link that opens it. `about` goes beside that link.
 * @param {{node: string, text: string, about?: Children, isOpen?: boolean, limit?: number,
 *   children?: Children}} props
 */
export const PostRow = ({ node, text, about, isOpen, limit, children }) =>
  html`<li class="explore-row" onClickCapture=${once}>
    <div class="row spread">
      <a href=${nodeLink(node)} aria-current=${isOpen || undefined}><${Name} of=${node} /></a>
      <div class="row">${about}</div>
    </div>
    <${Post} text=${text} limit=${limit} />
    ${children}
  </li>`;

/**
 * A class, and who says so.
 * @param {{graph: Graph, of: {label: string | null, confidence?: number | null,
 *   source?: Api["NodePrediction"]["source"] | null}}} props
 */
export function Verdict({ graph, of: { label, confidence, source } }) {
  if (label === null) return null;
  const sureness = source !== "expert" && confidence != null && ` · ${percent(confidence)}`;
  return html`
    <${ClassTag} graph=${graph} name=${label} />
    <small class="muted">${SOURCES[source ?? "expert"]}${sureness}</small>`;
}
