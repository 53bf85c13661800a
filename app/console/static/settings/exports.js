import { useState } from "preact/hooks";
import { FormatChoice, saveExport } from "../explore/exporting.js";
import { Action } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";

const ABOUT = {
  labels: "Each label as it stands now, with who gave it and when.",
  "training labels": "The same, without those held back to measure accuracy.",
  predictions: "Each post's text, class and confidence. A person's label wins over the model.",
  graph: "Posts, labels and links as GraphML, which can be uploaded again.",
};

/** @param {{graph: Graph}} props */
export function Exports({ graph }) {
  const [format, setFormat] = useState("csv");
  const { labels, audit_labels, predictions } = graph.counts;
  const hasPredictions = predictions > 0 && graph.config.task === "node";

  /** @param {keyof typeof ABOUT} what @param {string} path @param {Query} [query] */
  function row(what, path, query) {
    const save = () => saveExport(graph, what, path, { format, ...query });
    return html`<div class="settings-export" key=${what}>
      <p>${ABOUT[what]}</p>
      <${Action} onClick=${save}>Download ${what}<//>
    </div>`;
  }
  const choice = html`<${FormatChoice} value=${format} onChange=${setFormat} />`;
  return html`
    <${Card} title="Labels and predictions" actions=${choice}>
      ${!labels && html`<p class="muted">Labels can be downloaded here once there are some.</p>`}
      ${labels > 0 && row("labels", "/labels")}
      ${audit_labels > 0 && row("training labels", "/labels", { purpose: "training" })}
      ${hasPredictions && row("predictions", "/predictions", { text: true })}
    <//>
    <${Card} title="The whole graph">${row("graph", "/export", { format: "graphml" })}<//>`;
}
