import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { moment } from "../kit/format.js";
import { html } from "../kit/html.js";
import { useGet, versionOf } from "../kit/loading.js";
import { blurring } from "../kit/preferences.js";
import { linkWith } from "../kit/router.js";
import { may } from "../kit/session.js";
import { Await, Empty } from "../kit/states.js";
import { useStore } from "../kit/store.js";
import { Facts, Name, Post } from "../kit/text.js";
import { Neighbourhood } from "../neighbourhood/neighbourhood.js";
import { VoteList } from "../team/vote-list.js";
import { Explanation } from "./explanation.js";
import { History } from "./history.js";
import { LabelForm } from "./labelling.js";
import { LikelyLinks } from "./links.js";
import { Verdict } from "./post-row.js";
import { nodeLink } from "./view.js";

/** @typedef {{graph: Graph, me: Api["Caller"], post: Api["NodeState"]}} Props */

/** @param {{graph: Graph, me: Api["Caller"], node: string}} props */
export function PostPanel({ graph, me, node }) {
  /** @type {Loaded<Page<Api["NodeState"]>>} */
  const loaded = useGet(graphUrl(graph, "/nodes", { id: node }), { version: versionOf(graph) });
  const heading = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => heading.current?.focus(), []);
  /** @param {Page<Api["NodeState"]>} page */
  const details = ({ items: [post] }) =>
    post
      ? html`<${Details} graph=${graph} me=${me} post=${post} />`
      : html`<${Empty} title="There is no such post">It may have been deleted or erased.<//>`;
  return html`<section class="card stack explore-panel" aria-label="Open post">
    <div class="explore-panel-top">
      <h2 ref=${heading} tabindex="-1">Post <${Name} of=${node} /></h2>
      <a class="button" href=${linkWith({ node: null })}>Close</a>
    </div>
    <${Await} for=${loaded}>${details}<//>
  </section>`;
}

/** @param {Props} props */
function Details({ graph, me, post }) {
  const [hasClasses, node] = [graph.config.task === "node", post.id];
  /** @type {Loaded<Api["Neighbourhood"]>} */
  const near = useGet(graphUrl(graph, "/neighbours", { node }), { version: versionOf(graph) });
  /** @param {Api["Neighbourhood"]} found */
  const neighbours = (found) =>
    html`<${Neighbourhood} graph=${graph} of=${found} linkTo=${nodeLink} />`;
  return html`
    <${Content} post=${post} />
    ${
      hasClasses &&
      html`<${Standing} graph=${graph} me=${me} post=${post} />
        <${Part} title="Why this prediction"><${Explanation} graph=${graph} node=${node} /><//>
        <${Part} title="History"><${History} graph=${graph} node=${node} /><//>`
    }
    <${Part} title="Likely links"><${LikelyLinks} graph=${graph} me=${me} node=${node} /><//>
    <${Part} title="Connected posts"><${Await} for=${near}>${neighbours}<//><//>`;
}

/** @param {{title: string, children: Children}} props */
const Part = ({ title, children }) =>
  html`<details class="explore-part" open>
    <summary><h3>${title}</h3></summary>
    <div class="stack">${children}</div>
  </details>`;

/** @param {Pick<Props, "post">} props */
function Content({ post }) {
  const [isRevealed, reveal] = useState(false);
  const isBlurring = useStore(blurring);
  const blurred = isBlurring && !isRevealed;
  const groups = Object.entries(post.groups).map(([kind, names]) => [kind, names.join(", ")]);
  const known = {
    posted: post.created_at && moment(post.created_at),
    ...Object.fromEntries(groups),
  };
  const facts = [known, post.metadata ?? {}, post.features ?? {}];
  return html`
    <div class="explore-text"><${Post} text=${post.text} limit=${1200} revealed=${isRevealed} /></div>
    ${facts.map((own) => html`<${Facts} of=${own} blurred=${blurred} />`)}
    ${
      isBlurring &&
      html`<div>
        <button type="button" class="quiet" onClick=${() => reveal(blurred)}>
          ${blurred ? "Reveal the post with its details" : "Blur the details again"}
        </button>
      </div>`
    }`;
}

/** Its label or prediction, the votes on it, and the way to correct it. @param {Props} props */
function Standing({ graph, me, post }) {
  const version = versionOf(graph);
  /** @type {Loaded<Page<Api["NodePrediction"]>>} */
  const served = useGet(graphUrl(graph, "/predictions", { id: post.id }), { version });
  /** @type {Loaded<Api["Votes"]>} */
  const voted = useGet(graphUrl(graph, "/votes", { node: post.id }), { version });
  const votes = voted.data?.items ?? [];
  /** @param {Page<Api["NodePrediction"]>} page */
  const verdict = ({ items: [prediction] }) =>
    prediction
      ? html`<div class="row"><${Verdict} graph=${graph} of=${prediction} /></div>`
      : html`<p class="muted">It has no label or prediction yet.</p>`;
  return html`
    <${Await} for=${served}>${verdict}<//>
    ${may(me, "reviewer") && html`<${LabelForm} graph=${graph} me=${me} post=${post} votes=${votes} />`}
    ${
      votes.length > 0 &&
      html`<${Part} title="Votes and notes"><${VoteList} graph=${graph} votes=${votes} /><//>`
    }`;
}
