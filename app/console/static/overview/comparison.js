import { useState } from "preact/hooks";
import { graphUrl, screenLink } from "../kit/address.js";
import { hasStatus } from "../kit/api.js";
import { Field, Select } from "../kit/controls.js";
import { count, counted, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { Await, Empty } from "../kit/states.js";
import { ClassTag, Name, Post } from "../kit/text.js";
import { modelName } from "./words.js";

const [MOVES, EXCERPT_CHARACTERS] = [12, 240];
const HINT = "Open a line for examples. Only an audit can tell which model is right more often.";

/** @param {Shown & {kept: Api["RoundState"][]}} props `kept` rounds, the newest first */
export function Comparison({ graph, version, kept }) {
  const options = [
    ...kept.map(({ id, number }) => [id, modelName(number)]),
    ["quick", modelName(null)],
  ];
  const [chosen, setChosen] = useState({ before: "", after: "" });
  // A chosen round may be retired while it is on the screen.
  const [after, before] = [chosen.after, chosen.before].map(
    (value, usual) => (options.find(([id]) => id === value) ?? options[usual])[0],
  );
  const loaded = useGet(graphUrl(graph, "/comparison", { before, after, limit: MOVES }), {
    version,
  });
  /** @param {string} side */
  const choose = (side) => (/** @type {string} */ value) =>
    setChosen({ before, after, [side]: value });
  return html`<${Card} title="What changed?" class="wide">
    <div class="row overview-choices">
      <${Field} label="From">
        <${Select} options=${options} value=${before} onChange=${choose("before")} />
      <//>
      <${Field} label="To">
        <${Select} options=${options} value=${after} onChange=${choose("after")} />
      <//>
    </div>
    ${
      hasStatus(loaded.error, 409)
        ? html`<${Empty} title="One of the two has no predictions now">
            That is so after the classes change. Compare them once the model has learned again.
          <//>`
        : html`<${Await} for=${loaded}>
            ${(/** @type {Api["Comparison"]} */ data) => html`<${Moves} graph=${graph} ...${data} />`}
          <//>`
    }
  <//>`;
}

/** @param {{graph: Graph} & Api["Comparison"]} props */
function Moves({ graph, compared, changed, moves }) {
  const tag = (/** @type {string} */ name) => html`<${ClassTag} graph=${graph} name=${name} />`;
  const others = changed - moves.reduce((sum, move) => sum + move.nodes, 0);
  return html`
    <p>
      <strong>${count(changed)} of ${counted(compared, "unlabelled post")}</strong> changed
      class. ${changed > 0 && HINT}
    </p>
    <div>
      ${moves.map(
        ({
          before,
          after,
          nodes,
          examples,
        }) => html`<details class="move" key=${JSON.stringify([before, after])}>
          <summary>${counted(nodes, "post")} from ${tag(before)} to ${tag(after)}</summary>
          ${examples.map((example) => html`<${Example} graph=${graph} ...${example} />`)}
        </details>`,
      )}
    </div>
    ${
      others > 0 &&
      html`<p class="muted">
        ${counted(others, "more post")} moved between other classes.
      </p>`
    }`;
}

/** @param {{graph: Graph} & Api["MovedNode"]} props */
function Example({ graph, node, excerpt, confidence_before, confidence_after }) {
  const characters = [...excerpt];
  const isCut = characters.length > EXCERPT_CHARACTERS;
  const text = isCut ? `${characters.slice(0, EXCERPT_CHARACTERS).join("")}…` : excerpt;
  const link = html`<a href=${screenLink(graph, "explore", { node })}>Open <${Name} of=${node} /></a>`;
  return html`<div class="move-example">
    <${Post} text=${text} limit=${Infinity} />
    <small class="muted">
      ${link} · ${percent(confidence_before)} sure before, ${percent(confidence_after)} after
    </small>
  </div>`;
}
