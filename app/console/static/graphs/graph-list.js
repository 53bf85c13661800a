import { screenLink } from "../kit/address.js";
import { count, moment } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Table } from "../kit/layout.js";
import { usePages } from "../kit/pages.js";
import { go } from "../kit/router.js";
import { may } from "../kit/session.js";
import { Await, Empty } from "../kit/states.js";
import { ClassTag, Name } from "../kit/text.js";
import { isServing } from "../overview/words.js";
import { DropZone, PostsWanted } from "../upload/drop-zone.js";
import { dropped } from "../upload/files.js";

const SHOWN_CLASSES = 4;

/** @param {File[]} files */
function upload(files) {
  dropped.set(files);
  go("#/upload");
}

/** @param {Graph} graph */
function stateOf(graph) {
  const { error, jobs, config } = graph;
  if (error) return "The latest job failed";
  if (jobs.length) return jobs.some(({ kind }) => kind === "load") ? "Loading" : "Learning";
  if (isServing(graph)) return "Predicting";
  return config.promote === "manual" ? "No model in use" : "Needs labels";
}

/** @param {Graph} graph */
function classesOf(graph) {
  const more = graph.classes.length - SHOWN_CLASSES;
  return html`<div class="row">
    ${graph.classes.slice(0, SHOWN_CLASSES).map((name) => html`<${ClassTag} ...${{ graph, name }} />`)}
    ${more > 0 && html`<span class="muted">and ${count(more)} more</span>`}
    ${!graph.classes.length && html`<span class="muted">None yet</span>`}
  </div>`;
}

/** @type {Record<string, (graph: Graph) => Children>} */
const COLUMNS = {
  Graph: (graph) =>
    html`<a href=${screenLink(graph, "")}><strong><${Name} of=${graph.name} /></strong></a>`,
  Classes: classesOf,
  Posts: ({ counts }) => count(counts.nodes),
  Labels: ({ counts }) => count(counts.labels),
  State: stateOf,
  Created: (graph) => moment(graph.created_at),
};

/** @param {{me: Api["Caller"]}} props */
export function GraphList({ me }) {
  /** @type {ReturnType<typeof usePages<Graph>>} */
  const graphs = usePages("graphs", {
    every: (page) => (page.items.some(({ busy }) => busy) ? 3 : 15),
  });
  const mayUpload = may(me, "operator") && !me.graphs;

  /** @param {boolean} isFirst */
  const zone = (
    isFirst,
  ) => html`<${DropZone} large=${isFirst} button="Choose a file" onFiles=${upload}>
    <strong>Drop a file of posts here to start ${isFirst ? "your first" : "a new"} graph</strong>
    <${PostsWanted} />
  <//>`;
  /** @param {Page<Graph>} page */
  function list({ items }) {
    if (items.length) {
      return html`<div class="card stack graph-list">
        <${Table} label="Graphs" items=${items} columns=${COLUMNS} numeric=${["Posts", "Labels"]} />
        ${graphs.pager}
      </div>`;
    }
    return (
      !mayUpload &&
      html`<${Empty} title="There are no graphs for you yet">
        One appears here when an operator uploads posts, or an admin gives you a token for it.
      <//>`
    );
  }
  return html`
    <h1>Graphs</h1>
    <p class="muted">A graph is a set of posts, and the replies, authors and links that join them.</p>
    ${mayUpload && graphs.data && zone(!graphs.data.items.length)}
    <${Await} for=${graphs}>${list}<//>`;
}
