import { graphUrl } from "../kit/address.js";
import { hasStatus, write } from "../kit/api.js";
import { Action } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { useGet } from "../kit/loading.js";
import { may } from "../kit/session.js";
import { Await } from "../kit/states.js";
import { Name } from "../kit/text.js";
import { useOutcome } from "./labelling.js";
import { PostRow } from "./post-row.js";

const SHOWN = 5;

/** @typedef {{graph: Graph, me: Api["Caller"], node: string}} Props */

/** @param {Props} props */
export function LikelyLinks(props) {
  const { config, question, questions } = props.graph;
  if (config.task === "link") return html`<${Candidates} ...${props} />`;
  const others = questions.filter((name) => name !== question);
  return html`<${AmongQuestions} ...${props} names=${others} />`;
}

/** The first of these questions that is about links answers. @param {Props & {names: string[]}} props */
function AmongQuestions({ names: [question, ...rest], ...props }) {
  const url = question === undefined ? null : graphUrl({ id: props.graph.id, question });
  /** @type {Loaded<Graph>} */
  const loaded = useGet(url, { every: ({ busy }) => (busy ? 2 : 0) });
  if (url === null) return html`<${Offer} ...${props} />`;
  return html`<${Await} for=${loaded}>
    ${(/** @type {Graph} */ asked) =>
      asked.config.task === "link"
        ? html`<${Candidates} ...${props} graph=${asked} />`
        : html`<${AmongQuestions} ...${props} names=${rest} />`}
  <//>`;
}

/** @param {Props} props */
function Offer({ graph, me }) {
  if (!graph.counts.edges) {
    return html`<p class="muted">
      They are learned from direct links, such as replies, and this graph has none.
    </p>`;
  }
  async function add() {
    let name = "links";
    for (let number = 2; graph.questions.includes(name); number++) name = `links ${number}`;
    const heading = document.activeElement?.closest("details")?.querySelector("summary");
    await write("POST", graphUrl(graph, "/questions"), {
      name,
      config: { task: "link", rounds: 0 },
    });
    heading?.focus();
  }
  return html`
    <p class="muted">
      The model can learn from this graph's links which other posts belong together. That adds a
      question about links to the graph. ${!may(me, "operator") && "An operator can turn it on here."}
    </p>
    ${may(me, "operator") && html`<div><${Action} onClick=${add}>Find likely links<//></div>`}`;
}

/** Here `graph` is the question about links. @param {Props} props */
function Candidates({ graph, me, node }) {
  const url = graphUrl(graph, "/links/missing", { node, limit: SHOWN });
  /** @type {Loaded<Api["PairScores"]>} */
  const found = useGet(graph.weights ? url : null, { version: graph.outdated });
  const others = found.data?.items.map(({ target }) => target) ?? [];
  /** @type {Loaded<Page<Api["NodeState"]>>} */
  const posts = useGet(others.length ? graphUrl(graph, "/nodes", { id: others }) : null, {
    keep: true,
  });
  const [outcome, tell] = useOutcome();

  /** @param {string} target @param {"linked" | "unlinked"} label */
  async function judge(target, label) {
    const pair = { source: node, target };
    await write("POST", graphUrl(graph, "/labels"), { labels: [{ ...pair, label }] });
    async function undo() {
      await write("POST", graphUrl(graph, "/labels/withdraw"), { labels: [pair] });
      tell("Your answer is taken back.");
    }
    tell(html`<${Name} of=${target} /> is ${label === "linked" ? "linked" : "not linked"} to this
      post. <${Action} class="quiet" onClick=${undo}>Undo<//>`);
  }
  /** @param {Api["NodeState"]} post */
  const row = ({ id, text }) => html`<${PostRow} key=${id} node=${id} text=${text} limit=${160}>
    ${
      may(me, "reviewer") &&
      html`<div class="row">
        <${Action} onClick=${() => judge(id, "linked")}>Linked<//>
        <${Action} onClick=${() => judge(id, "unlinked")}>Not linked<//>
      </div>`
    }
  <//>`;
  /** @param {Page<Api["NodeState"]>} page */
  const list = ({ items }) => html`
    <p class="muted">Posts that may belong with this one, likeliest first.</p>
    <ul class="explore-list">${others.flatMap((id) => items.filter((post) => post.id === id)).map(row)}</ul>`;

  if (!graph.weights || hasStatus(found.error, 409))
    return html`<p class="muted">${whyNone(graph)}</p>`;
  return html`${outcome}
    <${Await} for=${found}>
      ${() =>
        others.length
          ? html`<${Await} for=${posts}>${list}<//>`
          : html`<p class="muted">No other post looks as if it belongs with this one.</p>`}
    <//>`;
}

/** @param {Graph} graph */
function whyNone({ busy, error, config }) {
  if (busy)
    return "The model is learning what a link looks like. They appear here when it is done.";
  if (error) return `The model failed to learn the links. ${error}`;
  if (config.promote === "manual")
    return "They appear once an operator promotes a model for links.";
  return "They appear once the model has examples of both linked and unlinked posts.";
}
