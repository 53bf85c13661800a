import { graphUrl, screenLink } from "../kit/address.js";
import { count, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card, Table } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { Await } from "../kit/states.js";
import { ClassTag, classColour } from "../kit/text.js";
import { range } from "./words.js";

/** @param {{of?: Api["Rate"]}} props */
const Rate = ({ of: rate }) =>
  rate?.estimate == null
    ? html`<span class="muted">not measured</span>`
    : html`${percent(rate.estimate)} <small class="muted class-range">
        ${range(rate)}, from ${count(rate.labels)}
      </small>`;

/** @param {Shown} props */
export function Classes({ graph, rates: { data: rates }, version }) {
  const loaded = useGet(graphUrl(graph, "/classes"), { version });
  const measured = new Map(Object.entries(rates?.classes ?? {}));
  /** @type {Record<string, (item: Api["ClassState"]) => Children>} */
  const columns = {
    Class: ({ name }) => html`<a href=${screenLink(graph, "explore", { label: name })}>
      <${ClassTag} graph=${graph} name=${name} />
    </a>`,
    "Share of predictions"({ name, predictions }) {
      const share = predictions / Math.max(graph.counts.predictions, predictions, 1);
      return html`<div class="class-share">
        <span style=${{ "--share": `${100 * share}%`, "--colour": classColour(graph, name) }} />
        ${percent(share)}
      </div>`;
    },
    Predicted: ({ predictions }) => count(predictions),
    Labels: ({ labels }) => count(labels),
  };
  if (rates?.labels) {
    columns.Precision = ({ name }) => html`<${Rate} of=${measured.get(name)?.precision} />`;
    columns.Recall = ({ name }) => html`<${Rate} of=${measured.get(name)?.recall} />`;
  }
  return html`<${Card} title="Classes" class=${rates?.labels ? "wide" : ""}>
    ${
      !!rates?.labels &&
      html`<p class="muted">
        Precision is how many predictions of a class are right, and recall how many of its posts are
        found. Each has its likely range and its number of audit answers.
      </p>`
    }
    <${Await} for=${loaded}>
      ${(/** @type {Api["ClassList"]} */ { items }) =>
        html`<${Table}
          label="Classes"
          items=${items}
          columns=${columns}
          numeric=${["Predicted", "Labels"]}
        />`}
    <//>
  <//>`;
}
