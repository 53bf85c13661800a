import { useState } from "preact/hooks";
import { count, counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Notice } from "../kit/states.js";
import { useDraft } from "../upload/draft.js";
import { DraftView, SendForm } from "../upload/draft-view.js";

/** @param {Api["NodesStored"]} stored */
function outcome({ loading, added, edited, unchanged, edges }) {
  if (loading) return "The files have arrived. They are large, so they load in the background.";
  const posts =
    `${counted(added, "post")} added, ${count(edited)} changed ` +
    `and ${count(unchanged)} already there`;
  return `${posts}; ${counted(edges, "link")} added.`;
}

/** @param {{graph: Graph}} props */
export function AddPosts({ graph }) {
  const draft = useDraft([], graph);
  const [stored, setStored] = useState(/** @type {Api["NodesStored"] | null} */ (null));
  const hasLabels = Object.values(draft.report?.classes ?? {}).some(Boolean);
  async function add() {
    setStored(await draft.send());
    draft.setFiles([]);
    draft.startAnew();
  }
  return html`
    ${stored && !draft.files.length && html`<${Notice} tone="good">${outcome(stored)}<//>`}
    <${DraftView} draft=${draft} isNew=${false}>
      <${Card} title="Add to this graph">
        <${SendForm} draft=${draft} submit="Add" onSubmit=${add}>
          <p>New posts get predictions without more training.</p>
          ${draft.report && html`<${Known} report=${draft.report} />`}
          ${hasLabels && html`<p>A label in these files can replace the one that a post has.</p>`}
        <//>
      <//>
    <//>`;
}

/** Two exports may both number their rows from 1. @param {{report: Api["Report"]}} props */
function Known({ report: { known_nodes: known, replaced_texts: replaced } }) {
  if (!known) return null;
  const has = `The graph has ${counted(known, "post")} with the same id already`;
  if (!replaced) return html`<p>${has}. No text changes.</p>`;
  return html`<${Notice} tone="warning"><div class="stack">
    <p>
      ${has}, ${count(replaced)} with another text. If yours are other posts, choose “None” under
      “Post id”.
    </p>
    <label key=${replaced}>
      <input type="checkbox" required />
      ${` Replace ${counted(replaced, "text")}. Labels of the old ones no longer count.`}
    </label>
  </div><//>`;
}
