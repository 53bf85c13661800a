import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { request, write } from "../kit/api.js";
import { Field, Form, NameInput } from "../kit/controls.js";
import { FormDialog } from "../kit/form-dialog.js";
import { counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { go } from "../kit/router.js";
import { Name } from "../kit/text.js";

/** @param {{graph: Graph}} props */
export function General({ graph }) {
  const [isSaved, setSaved] = useState(false);
  const [isDeleting, setDeleting] = useState(false);
  /** @param {FormData} fields */
  async function rename(fields) {
    await write("PATCH", graphUrl(graph), { name: fields.get("name") });
    setSaved(true);
  }
  const status = html`<span role="status">${isSaved && "Saved."}</span>`;
  const hint = html`Programs know it by its id, <code>${graph.id}</code>.`;
  return html`
    <${Card} title="Name">
      <${Form} submit="Rename" onSubmit=${rename} beside=${status}>
        <${Field} label="Name of the graph" hint=${hint}>
          <${NameInput} name="name" defaultValue=${graph.name} onInput=${() => setSaved(false)} />
        <//>
      <//>
    <//>
    <${Card} title="Delete this graph">
      <p>Its posts, labels and predictions are erased for good. Export what you want to keep first.</p>
      <div>
        <button type="button" class="danger" onClick=${() => setDeleting(true)}>Delete the graph</button>
      </div>
      ${isDeleting && html`<${Deletion} graph=${graph} onClose=${() => setDeleting(false)} />`}
    <//>`;
}

/** @param {{graph: Graph, onClose: () => void}} props */
function Deletion({ graph, onClose }) {
  const tidy = (/** @type {string} */ name) => name.normalize().trim().replace(/\s+/g, " ");
  /** @param {FormData} fields */
  async function remove(fields) {
    if (tidy(`${fields.get("name")}`) !== tidy(graph.name))
      throw Error("That is not the graph's name.");
    await request("DELETE", graphUrl({ ...graph, question: "default" }));
    go("#/", { replace: true });
  }
  return html`<${FormDialog}
    danger
    title="Delete the graph?"
    submit="Delete for good"
    onSubmit=${remove}
    onClose=${onClose}
  >
    <p>
      This erases <strong><${Name} of=${graph.name} /></strong>, with the labels of every question
      ${` and ${counted(graph.counts.nodes, "post")}. It cannot be undone.`}
    </p>
    <${Field} label="Type its name to confirm">
      <input name="name" dir="auto" required autocomplete="off" />
    <//>
  <//>`;
}
