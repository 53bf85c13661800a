import { useState } from "preact/hooks";
import { graphUrl, questionOf } from "../kit/address.js";
import { download } from "../kit/api.js";
import { Action, Select } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";

const FORMATS = [
  ["csv", "CSV, for spreadsheets"],
  ["jsonl", "JSON Lines"],
  ["parquet", "Parquet"],
];

/** @param {{graph: Graph}} props */
export function Exports({ graph }) {
  const [format, setFormat] = useState("csv");
  const { labels, audit_labels, predictions } = graph.counts;

  /** @param {string} what @param {string} about @param {string} path @param {Query} query */
  function row(what, about, path, query) {
    const name = [graph.name, questionOf(graph), what].filter(Boolean).join(" ");
    const save = () => download(graphUrl(graph, path, query), `${name}.${query.format}`);
    return html`<div class="settings-export">
      <p>${about}</p>
      <${Action} key=${what} onClick=${save}>Download ${what}<//>
    </div>`;
  }
  const choice = html`<${Select}
    aria-label="Format"
    options=${FORMATS}
    value=${format}
    onChange=${setFormat}
  />`;
  return html`
    <${Card} title="Labels and predictions" actions=${choice}>
      ${
        labels > 0
          ? row("labels", "Every label that people gave, with who gave it and when.", "/labels", {
              format,
            })
          : html`<p class="muted">Labels can be downloaded here once there are some.</p>`
      }
      ${
        audit_labels > 0 &&
        row(
          "training labels",
          "The same, without those held back to measure accuracy.",
          "/labels",
          {
            format,
            purpose: "training",
          },
        )
      }
      ${
        predictions > 0 &&
        graph.config.task === "node" &&
        row(
          "predictions",
          "Every post with its text, likeliest class and confidence.",
          "/predictions",
          {
            format,
            text: true,
          },
        )
      }
    <//>
    <${Card} title="The whole graph">
      ${row(
        "graph",
        "Posts, labels and links as GraphML, which can be uploaded again.",
        "/export",
        {
          format: "graphml",
        },
      )}
    <//>`;
}
