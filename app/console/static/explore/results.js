import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { Action } from "../kit/controls.js";
import { count, counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { useGet, versionOf } from "../kit/loading.js";
import { usePages } from "../kit/pages.js";
import { linkWith } from "../kit/router.js";
import { Await, Empty, Notice } from "../kit/states.js";
import { FormatChoice, saveExport } from "./exporting.js";
import { PostRow, Verdict } from "./post-row.js";
import { cleared, OF_PREDICTIONS } from "./view.js";

const PAGE_SIZE = 25;

/** @typedef {{graph: Graph, view: import("./view.js").View, open?: string}} Props */
/** @typedef {Api["PredictionWithText"] | Api["NodeState"]} Item */

/** @param {Props} props */
export function Results({ graph, view, open }) {
  const url = graphUrl(graph, view.path, { ...view.rows, limit: PAGE_SIZE });
  /** @type {ReturnType<typeof usePages<Item>>} */
  const pages = usePages(url, { version: versionOf(graph) });

  /** @param {Item} item */
  function row(item) {
    const node = "node" in item ? item.node : item.id;
    const about = html`<${Verdict} graph=${graph} of=${item} />`;
    return html`<${PostRow}
      key=${node}
      node=${node}
      text=${item.text}
      about=${about}
      isOpen=${node === open}
    />`;
  }
  /** @param {Page<Item>} page */
  const list = ({ items }) =>
    items.length
      ? html`<ul class="explore-list" aria-busy=${pages.loading}>${items.map(row)}</ul>`
      : html`<${Nothing} graph=${graph} view=${view} />`;
  const { label } = view.filters;
  if (label && !graph.classes.includes(label)) {
    return html`<${Empty} title="There is no such class">
      It may have been renamed, merged or retired. Choose another above.
    <//>`;
  }
  return html`<section class="card stack" aria-label="Posts">
    <div class="row spread">
      <${Count} graph=${graph} view=${view} />
      <${Export} graph=${graph} view=${view} />
    </div>
    <${Coverage} graph=${graph} view=${view} />
    <${Await} for=${pages}>${list}<//>
    ${pages.pager && html`<div onClick=${backToTop}>${pages.pager}</div>`}
  </section>`;
}

/** The next page is read from its start. @param {MouseEvent} event */
function backToTop({ target }) {
  const button = /** @type {Element} */ (target).closest("[aria-disabled=false]");
  button?.closest("section")?.scrollIntoView();
}

/** @param {Props} props */
function Count({ graph, view }) {
  const url = graphUrl(graph, `${view.path}/count`, view.filters);
  /** @type {Loaded<Api["Matches"]>} */
  const { data, error } = useGet(url, { version: versionOf(graph) });
  const all = counted(graph.counts.nodes, "post");
  const found =
    data && (data.count === graph.counts.nodes ? all : `${count(data.count)} of ${all}`);
  return html`<h2 aria-live="polite" tabindex="-1">${found ?? (error ? "Posts" : "Counting…")}</h2>`;
}

/** @param {Props} props */
function Export({ graph, view }) {
  const [format, setFormat] = useState("csv");
  const save = () => saveExport(graph, "posts", view.path, { ...view.rows, format });
  return html`<div class="row">
    <${FormatChoice} value=${format} onChange=${setFormat} />
    <${Action} onClick=${save}>Export this view<//>
  </div>`;
}

/** Says so wherever posts or predictions are missing from the list. @param {Props} props */
function Coverage({ graph: { config, counts }, view }) {
  if (config.task === "link") {
    return html`<p class="muted">This question is about links. Open a post to see its likely links.</p>`;
  }
  if (!counts.predictions) {
    const held =
      config.promote === "manual" && " On this graph an operator must also promote them.";
    return html`<${Notice}>
      There are no predictions yet. They appear here once two classes have labels and the model has
      learned from them.${held}
    <//>`;
  }
  if (!view.hasPredictions) {
    return html`<${Notice}>
      Only people's labels are shown. <a href=${linkWith({ show: null })}>Show the predictions</a>
    <//>`;
  }
  const waiting = counts.nodes - counts.predictions;
  const all = { ...cleared(OF_PREDICTIONS), show: "all" };
  return (
    waiting > 0 &&
    html`<${Notice}>
      ${counted(waiting, "new post")} will be listed once predicted.${" "}
      <a href=${linkWith(all)}>Show all posts now</a>
    <//>`
  );
}

/** @param {Props} props */
function Nothing({ graph, view }) {
  if (graph.counts.nodes) {
    const advice = view.isFiltered ? "Try fewer words, or clear the filters." : "Go back a page.";
    return html`<${Empty} title="No post matches">${advice}<//>`;
  }
  return html`<${Empty} title="There are no posts yet">They appear here once they are loaded.<//>`;
}
