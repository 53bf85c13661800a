import { nodeUrl } from "../kit/address.js";
import { hasStatus } from "../kit/api.js";
import { percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { useGet, versionOf } from "../kit/loading.js";
import { Await, Notice } from "../kit/states.js";
import { ClassTag } from "../kit/text.js";
import { PostRow, Verdict } from "./post-row.js";

const MOSTLY = 0.5;

/** @param {{graph: Graph, node: string}} props */
export function Explanation({ graph, node }) {
  /** @type {Loaded<Api["Explanation"]>} */
  const loaded = useGet(nodeUrl(graph, node, "explanation"), { version: versionOf(graph) });
  if (hasStatus(loaded.error, 404)) {
    return html`<p class="muted">Its reasons appear here once the model has scored this post.</p>`;
  }
  if (hasStatus(loaded.error, 409)) {
    return html`<p class="muted">No reasons were kept with this prediction. The next round brings them.</p>`;
  }
  return html`<${Await} for=${loaded}>
    ${(/** @type {Api["Explanation"]} */ why) => html`<${Reasons} graph=${graph} why=${why} />`}
  <//>`;
}

/** @param {{graph: Graph, why: Api["Explanation"]}} props */
function Reasons({ graph, why }) {
  const { model_answer: answer, text_alone: alone, graph_share: share, prediction } = why;
  /** @param {{label: string, confidence: number}} own */
  const said = ({ label, confidence }) =>
    html`<${ClassTag} graph=${graph} name=${label} /> (${percent(confidence)})`;
  /** @param {string} title @param {Api["Driver"][]} drivers */
  const list = (title, drivers) =>
    drivers.length > 0 &&
    html`<h4>${title}</h4>
      <ul class="explore-list">
        ${drivers.map((driver) => {
          const about = html`<${Verdict} graph=${graph} of=${driver} />`;
          return html`<${PostRow}
            key=${driver.node}
            node=${driver.node}
            text=${driver.text}
            about=${about}
            limit=${160}
          />`;
        })}
      </ul>`;
  const isOverruled = prediction.label !== answer.label;
  const differs = alone !== null && alone.label !== answer.label;
  return html`
    <p>
      The model says ${said(answer)}${isOverruled && ", but a person's label wins"}.
      ${alone && html` From the text alone it would ${differs ? "say" : "also say"} ${said(alone)}.`}
      ${share > 0 && ` Connected posts give ${percent(share)} of the support for its answer.`}
    </p>
    ${
      differs &&
      share >= MOSTLY &&
      html`<${Notice} tone="warning">
        This answer rests more on the company that the post keeps than on what it says. Read it
        before you act.
      <//>`
    }
    ${list("Labelled posts that count most", why.labelled_nodes)}
    ${list("Connected posts that count most", why.neighbours)}`;
}
