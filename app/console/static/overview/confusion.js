import { graphUrl } from "../kit/address.js";
import { count, counted, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { Await } from "../kit/states.js";
import { ClassTag, Name } from "../kit/text.js";
import { range } from "./words.js";

// With more, the columns go by the rows' numbers and the cells hold only the share.
const ROOMY_CLASSES = 7;

/** @param {Shown} props */
export function Confusion({ graph, version }) {
  const loaded = useGet(graphUrl(graph, "/audit/confusion"), { version });
  return html`<${Card} title="What does it mix up?" class="wide">
    <p class="muted">
      Each row is what the model predicted, split by what reviewers answered in the audit. Green is
      right and red is wrong. A blank cell did not come up in the sample, which does not make it
      impossible.
    </p>
    <${Await} for=${loaded}>
      ${(/** @type {Api["Confusion"]} */ { cells }) => html`<${Matrix}
        graph=${graph}
        cells=${cells}
      />`}
    <//>
  <//>`;
}

/** @param {{graph: Graph, cells: Api["ConfusionCell"][]}} props */
function Matrix({ graph, cells }) {
  const met = new Set(cells.flatMap(({ predicted, actual }) => [predicted, actual]));
  const rows = graph.classes.filter((name) => met.has(name));
  const columns = met.has(null) ? [...rows, null] : rows;
  const isRoomy = columns.length <= ROOMY_CLASSES;

  /** @param {string | null} name @param {number} at */
  function heading(name, at) {
    if (name === null) return "Retired";
    if (isRoomy) return html`<${Name} of=${name} />`;
    return html`<span title=${name}>${at + 1}<span class="unseen"> ${name}</span></span>`;
  }
  /** @param {string} name @param {number} at */
  function row(name, at) {
    const own = new Map(
      cells.filter((each) => each.predicted === name).map((each) => [each.actual, each]),
    );
    return html`<tr>
      <th scope="row">${!isRoomy && `${at + 1} `}<${ClassTag} graph=${graph} name=${name} /></th>
      <td class="muted">${count([...own.values()][0]?.share.labels ?? 0)}</td>
      ${columns.map((actual) => html`<${Cell} cell=${own.get(actual)} isRoomy=${isRoomy} />`)}
    </tr>`;
  }
  return html`<div class="scrolling confusion" role="group" aria-label="Confusion matrix" tabindex="0">
    <table class=${isRoomy ? "roomy" : "dense"}>
      <thead><tr>
        <th>Predicted ↓ Answered →</th>
        <th>Answers</th>
        ${columns.map((name, at) => html`<th scope="col">${heading(name, at)}</th>`)}
      </tr></thead>
      <tbody>${rows.map(row)}</tbody>
    </table>
  </div>`;
}

/** @param {{cell?: Api["ConfusionCell"], isRoomy: boolean}} props */
function Cell({ cell, isRoomy }) {
  if (!cell) return html`<td />`;
  const tone = cell.predicted === cell.actual ? "good" : "error";
  const strength = 8 + 32 * (cell.share.estimate ?? 0);
  const parts = [range(cell.share), counted(cell.labels, "answer")];
  return html`<td
    title=${parts.join(", ")}
    style=${{ background: `color-mix(in srgb, var(--${tone}) ${strength}%, var(--surface))` }}
  >${percent(cell.share.estimate)} <small class=${isRoomy ? "" : "unseen"}>
    ${parts.map((part) => html`<span>${part} </span>`)}
  </small></td>`;
}
