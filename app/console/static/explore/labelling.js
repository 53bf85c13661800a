import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action, Field, Form, Select } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { may } from "../kit/session.js";
import { Notice } from "../kit/states.js";
import { Name } from "../kit/text.js";

/**
 * Says what became of a decision. It takes the focus, as the button that was pressed may go.
 * @returns {[Children, (message: Children) => void]}
 */
export function useOutcome() {
  const [told, setTold] = useState(/** @type {{message: Children} | null} */ (null));
  const place = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => place.current?.focus(), [told]);
  return [
    told && html`<div ref=${place} tabindex="-1"><${Notice} tone="good">${told.message}<//></div>`,
    (message) => setTold({ message }),
  ];
}

/**
 * Returns what came of it, in words. A label that replaces another has had its second look, so it
 * is confirmed too, and does not come back as a suspect, unless labels need several votes.
 * @param {Graph} graph
 * @param {string} node
 * @param {string} label
 */
export async function giveLabel(graph, node, label, { isSecondLook = true } = {}) {
  const body = { labels: [{ node, label }] };
  /** @type {Api["Labelled"]} */
  const { pending } = await write("POST", graphUrl(graph, "/labels"), body);
  if (pending) {
    return html`Your vote for <${Name} of=${label} /> is counted. It settles nothing until other
      reviewers agree or an operator decides.`;
  }
  if (isSecondLook && graph.votes === 1)
    await write("POST", graphUrl(graph, "/suspect-labels/confirm"), body);
  return html`The label is now <${Name} of=${label} />.`;
}

/** @param {{graph: Graph, me: Api["Caller"], post: Api["NodeState"], votes: Api["VoteState"][]}} props */
export function LabelForm({ graph, me, post, votes }) {
  const [picked, pick] = useState(/** @type {string | null} */ (null));
  const [outcome, tell] = useOutcome();
  if (!graph.classes.length) {
    return html`<p class="muted">Posts can be labelled once an operator has named the classes.</p>`;
  }
  const label = picked ?? post.label ?? "";
  const isDisputed = votes.some(({ standing }) => standing === "disputed");
  const isVote = !may(me, "operator") && (graph.votes > 1 || isDisputed);
  const hasVoted = votes.some((vote) => vote.reviewer === me.name && vote.standing !== "closed");

  async function save() {
    tell(await giveLabel(graph, post.id, label, { isSecondLook: post.label !== null }));
    pick(null);
  }
  async function withdraw() {
    await write("POST", graphUrl(graph, "/labels/withdraw"), { labels: [{ node: post.id }] });
    tell(isVote ? "Your vote is taken back." : "The label is withdrawn. Its history stays.");
    pick(null);
  }
  const options = [["", "Choose a class…"], ...graph.classes.map((name) => [name, name])];
  const withdrawal =
    (isVote ? hasVoted : post.label !== null) &&
    html`<${Action} onClick=${withdraw}>${isVote ? "Take back my vote" : "Withdraw label"}<//>`;
  return html`
    <div class="explore-labelling">
      <${Form} submit=${isVote ? "Vote" : "Save label"} onSubmit=${save} beside=${withdrawal}>
        <${Field} label=${post.label === null ? "Give a label" : "Correct the label"}>
          <${Select} required options=${options} value=${label} onChange=${pick} />
        <//>
      <//>
    </div>
    ${outcome}`;
}
