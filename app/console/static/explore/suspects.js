import { graphUrl } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action } from "../kit/controls.js";
import { percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { useGet, versionOf } from "../kit/loading.js";
import { may } from "../kit/session.js";
import { Await, Empty } from "../kit/states.js";
import { ClassTag, Name } from "../kit/text.js";
import { giveLabel, useOutcome } from "./labelling.js";
import { PostRow } from "./post-row.js";
import { nodeLink } from "./view.js";

const SHOWN = 10;

/** @param {{graph: Graph, me: Api["Caller"], open?: string}} props */
export function Suspects({ graph, me, open }) {
  /** @type {Loaded<Api["SuspectLabels"]>} */
  const loaded = useGet(graphUrl(graph, "/suspect-labels", { limit: SHOWN + 1 }), {
    version: versionOf(graph),
    every: ({ stale }) => (stale ? 2 : 0),
  });
  const [outcome, tell] = useOutcome();
  const mayKeep = may(me, graph.votes > 1 ? "operator" : "reviewer");
  const mayLabel = may(me, "reviewer");

  /** @param {Api["SuspectLabel"]} suspect */
  function choices({ node, label, suggested }) {
    const post = html`<a href=${nodeLink(node)}><${Name} of=${node} /></a>`;
    async function keep() {
      await write("POST", graphUrl(graph, "/suspect-labels/confirm"), {
        labels: [{ node, label }],
      });
      tell(html`${post} keeps its label, and will not be listed again.`);
    }
    const change = async () => tell(html`${post}: ${await giveLabel(graph, node, suggested)}`);
    return html`<div class="row">
      ${mayKeep && html`<${Action} onClick=${keep}>Keep <${Name} of=${label} /><//>`}
      <${Action} onClick=${change}>Change to <${Name} of=${suggested} /><//>
    </div>`;
  }
  /** @param {Api["SuspectLabel"]} suspect */
  const row = (suspect) =>
    html`<${PostRow}
      key=${suspect.node}
      node=${suspect.node}
      text=${suspect.text}
      isOpen=${suspect.node === open}
    >
      <p>
        Labelled <${ClassTag} graph=${graph} name=${suspect.label} />, but the other labels point
        to <${ClassTag} graph=${graph} name=${suspect.suggested} />${" "}
        (${percent(suspect.suggested_probability)}).
      </p>
      ${mayLabel && choices(suspect)}
    <//>`;
  /** @param {Api["SuspectLabels"]} found */
  const list = ({ items, stale }) =>
    items.length
      ? html`
        <ul class="explore-list">${items.slice(0, SHOWN).map(row)}</ul>
        ${items.length > SHOWN && html`<p class="muted">More follow as these are dealt with.</p>`}`
      : html`<${Nothing} isChecking=${stale && graph.busy} />`;
  return html`<section class="card stack" aria-label="Suspect labels">
    <h2 tabindex="-1">Labels worth a second look</h2>
    <p class="muted">
      A model that learned from all the other labels disagrees with these, the most doubtful first.
      It can be wrong.${" "}
      ${mayLabel ? "To choose a third class, open the post." : "A reviewer can keep or change them."}
    </p>
    ${outcome}
    <${Await} for=${loaded}>${list}<//>
  </section>`;
}

/** @param {{isChecking: boolean}} props */
const Nothing = ({ isChecking }) =>
  isChecking
    ? html`<${Empty} title="Checking the labels">Any that look wrong will appear here.<//>`
    : html`<${Empty} title="No label looks wrong">They are checked again with each new label.<//>`;
