import { nodeUrl } from "../kit/address.js";
import { moment, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { useGet, versionOf } from "../kit/loading.js";
import { Await } from "../kit/states.js";
import { ClassTag, Name, Post } from "../kit/text.js";

/** @type {Record<Api["Cause"], string>} */
const DEEDS = {
  given: "labelled it",
  voted: "settled it by vote",
  confirmed: "confirmed",
  withdrawn: "withdrew the label",
  text_edited: "edited the text, which took its label away",
  class_merged: "merged its class into",
  class_retired: "retired its class",
  class_restored: "brought back its class",
};

/** @param {{graph: Graph, node: string}} props */
export function History({ graph, node }) {
  /** @type {Loaded<Api["NodeHistory"]>} */
  const loaded = useGet(nodeUrl(graph, node, "history"), { version: versionOf(graph) });
  return html`<${Await} for=${loaded}>
    ${(/** @type {Api["NodeHistory"]} */ history) => html`<${Timeline} graph=${graph} history=${history} />`}
  <//>`;
}

/** @param {{graph: Graph, history: Api["NodeHistory"]}} props */
function Timeline({ graph, history: { labels, served, texts } }) {
  /** @param {string | null} name */
  const tag = (name) => name !== null && html`<${ClassTag} graph=${graph} name=${name} />`;
  const byPeople = labels.map(({ created_at, actor, cause, label, text_version }) => ({
    at: created_at,
    text_version,
    what: html`<${Name} of=${actor} /> ${DEEDS[cause]} ${tag(label)}`,
  }));
  const byModels = served
    .filter(({ source }) => source === "model" || source === "pseudo")
    .map(({ since, label, confidence, text_version }) => ({
      at: since,
      text_version,
      what: html`The model said ${tag(label)} (${percent(confidence)})`,
    }));
  const events = [...byPeople, ...byModels].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const earlier = texts.slice(0, -1);
  return html`
    ${!events.length && html`<p class="muted">Its labels and predictions will be listed here.</p>`}
    <ol class="explore-history">
      ${events.reverse().map(
        ({ at, what, text_version }) => html`<li>
          <span>${what}</span>
          <small class="muted">${moment(at)}${earlier.length > 0 && `, version ${text_version}`}</small>
        </li>`,
      )}
    </ol>
    ${earlier.map(
      ({ version, text }) => html`<h4>Version ${version} of the text</h4><${Post} text=${text} />`,
    )}`;
}
