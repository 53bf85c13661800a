import { useState } from "preact/hooks";
import { Form } from "../kit/controls.js";
import { counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Notice } from "../kit/states.js";
import { useDraft } from "../upload/draft.js";
import { DraftView, Hindrance, Waiting } from "../upload/draft-view.js";

/** @param {Api["NodesStored"]} stored */
function outcome({ loading, added, edited, unchanged, edges }) {
  if (loading) return "The files have arrived. They are large, so they load in the background.";
  const posts = `${counted(added, "post")} added, ${edited} changed and ${unchanged} already there`;
  return `${posts}; ${counted(edges, "link")} added.`;
}

/** @param {{graph: Graph}} props */
export function AddPosts({ graph }) {
  const draft = useDraft([], graph);
  const [stored, setStored] = useState(/** @type {Api["NodesStored"] | null} */ (null));
  const [isSending, setSending] = useState(false);
  const known = draft.report?.known_nodes ?? 0;
  async function add() {
    setSending(true);
    setStored(await draft.send().finally(() => setSending(false)));
    draft.setFiles([]);
    draft.startAnew();
  }
  return html`
    ${stored && !draft.files.length && html`<${Notice} tone="good">${outcome(stored)}<//>`}
    <${DraftView} draft=${draft} isNew=${false}>
      <${Card} title="Add to this graph">
        <${Form}
          submit="Add"
          onSubmit=${add}
          disabled=${!draft.isSound}
          beside=${html`<${Hindrance} draft=${draft} />`}
        >
          <p>New posts get predictions without more training.</p>
          ${
            known > 0 &&
            html`<${Notice} tone="warning">
              The graph has ${counted(known, "post")} with the same id already. Where the text
              ${" differs, the file's replaces it and the post goes back to review. If these are "}
              other posts, choose “None” under “Post id”.
            <//>`
          }
          ${isSending && html`<${Waiting}>Uploading. Keep this page open.<//>`}
        <//>
      <//>
    <//>`;
}
