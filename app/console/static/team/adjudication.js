import { useState } from "preact/hooks";
import { graphUrl, screenLink } from "../kit/address.js";
import { hasStatus, write } from "../kit/api.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useAction, useGet } from "../kit/loading.js";
import { Await, Empty, Failure } from "../kit/states.js";
import { ClassTag } from "../kit/text.js";
import { Bench } from "../review/bench.js";
import { ClassKeys } from "../review/class-keys.js";
import { KeyButton } from "../review/key-button.js";
import { VoteList } from "./vote-list.js";

const NONE = {
  disputed: "Posts come here when reviewers disagree or escalate.",
  waiting: "Posts are listed here while they have only some of their votes.",
};

/** @param {{graph: Graph, standing: "disputed" | "waiting"}} props */
export function Adjudication({ graph, standing }) {
  const [cursor, setCursor] = useState(/** @type {number | null} */ (null));
  const [decided, setDecided] = useState(
    /** @type {{node: string, label: string} | null} */ (null),
  );
  // Once a post shows, it is read again only after a decision, so that none swaps under a finger.
  /** @type {Loaded<Page<Api["Adjudication"]>>} */
  const loaded = useGet(graphUrl(graph, "/adjudications", { standing, cursor, limit: 1 }), {
    every: ({ items }) => (items.length ? 0 : 4),
    keep: true,
  });
  const [spent, setSpent] = useState(/** @type {typeof loaded.data} */ (undefined));
  const [item] = loaded.data?.items ?? [];
  if (loaded.data && !item && cursor !== null) setCursor(null);
  /** @type {Loaded<Api["Neighbourhood"]>} */
  const near = useGet(item ? graphUrl(graph, "/neighbours", { node: item.node }) : null);

  const { run: decide, error } = useAction(async (/** @type {string} */ label) => {
    if (loaded.loading || spent === loaded.data) return;
    const body = { node: item.node, label, text_version: item.votes[0].text_version };
    await write("POST", graphUrl(graph, "/adjudications"), body).catch((error) => {
      if (!hasStatus(error, 404) && !hasStatus(error, 409)) throw error;
      setSpent(loaded.data);
      loaded.reload();
      throw Error(`Your choice was not stored. ${error.message}`);
    });
    setSpent(loaded.data);
    setDecided({ node: item.node, label });
  });
  const latest =
    decided &&
    html`<span role="status">
      Settled as <${ClassTag} graph=${graph} name=${decided.label} />${" "}
      <a href=${screenLink(graph, "explore", { node: decided.node })}>Change it</a>
    </span>`;
  const next = loaded.data?.next ?? null;

  /** @param {boolean} revealed */
  const deciding = (revealed) => html`
    <${Card} title="Votes">
      ${
        item.label !== null &&
        html`<p>
          Until you decide, it keeps its label <${ClassTag} graph=${graph} name=${item.label} />
        </p>`
      }
      <${VoteList} key=${item.node} graph=${graph} votes=${item.votes} revealed=${revealed} />
    <//>
    <${ClassKeys} graph=${graph} onChoose=${decide} />
    <${Failure} error=${error} />
    <div class="row">
      <${KeyButton} letter="s" off=${next === cursor} onPress=${() => setCursor(next)}>Leave for later<//>
      ${latest ?? html`<span class="muted">The class that you choose settles it.</span>`}
    </div>`;
  return html`<${Await} for=${loaded}>
    ${() =>
      item
        ? html`<${Bench} graph=${graph} item=${item} near=${near.data}>${deciding}<//>`
        : html`<${Failure} error=${error} />
          <${Empty} title="Nothing is waiting">${NONE[standing]} ${latest}<//>`}
  <//>`;
}
