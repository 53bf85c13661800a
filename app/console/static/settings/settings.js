import { screenLink } from "../kit/address.js";
import { useKeptFocus } from "../kit/focus.js";
import { html } from "../kit/html.js";
import { Tabs } from "../kit/layout.js";
import { may } from "../kit/session.js";
import { Notice } from "../kit/states.js";
import { AddPosts } from "./add-posts.js";
import { Classes } from "./classes.js";
import { Erasure } from "./erasure.js";
import { Exports } from "./exports.js";
import { General } from "./general.js";
import { Questions } from "./questions.js";
import { Webhooks } from "./webhooks.js";

/** @param {ScreenProps} props */
export function Settings({ graph, me, route }) {
  const isLoading = graph.jobs.some(({ kind }) => kind === "load");
  const sections = [
    { id: "classes", name: "Classes", view: Classes, isHidden: graph.config.task !== "node" },
    { id: "questions", name: "Questions", view: Questions },
    { id: "add", name: "Add posts", view: AddPosts },
    { id: "export", name: "Export", view: Exports },
    { id: "webhooks", name: "Webhooks", view: Webhooks, isHidden: !may(me, "admin") },
    { id: "erasure", name: "Erasure", view: Erasure },
    { id: "general", name: "Name and deletion", view: General },
  ].filter(({ isHidden }) => !isHidden);
  const usual = sections[graph.counts.nodes ? 0 : sections.length - 1];
  const shown = sections.find(({ id }) => id === route.query.section) ?? usual;
  const links = sections.map(({ id, name }) => ({
    name,
    href: screenLink(graph, "settings", { section: id }),
    current: id === shown.id,
  }));
  return html`<div class="settings" ref=${useKeptFocus()}>
    <${Tabs} label="Settings" links=${links} />
    <div class="stack ${shown.view === AddPosts ? "" : "settings-section"}">
      ${isLoading && html`<${Notice}>Files are loading. Most changes have to wait until they are in.<//>`}
      <${shown.view} graph=${graph} />
    </div>
  </div>`;
}
