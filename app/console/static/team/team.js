import { html } from "../kit/html.js";
import { Tabs } from "../kit/layout.js";
import { linkWith } from "../kit/router.js";
import { may } from "../kit/session.js";
import { Adjudication } from "./adjudication.js";
import { Reviewers } from "./reviewers.js";

/** @param {ScreenProps} props */
export function Team({ graph, me, route }) {
  const reviewers = html`<${Reviewers} graph=${graph} me=${me} />`;
  if (!may(me, "operator")) return reviewers;
  const { disputed, waiting } = graph.counts;
  const parts = [
    ["", "Reviewers"],
    ["disputed", `To adjudicate (${disputed})`],
    ["waiting", `Waiting for votes (${waiting})`],
  ];
  const [part] = parts.find(([id]) => id === route.query.part) ?? parts[0];
  const links = parts.map(([id, name]) => ({
    name,
    href: linkWith({ part: id }),
    current: id === part,
  }));
  return html`
    <${Tabs} label="Team" links=${links} />
    ${part ? html`<${Adjudication} key=${part} graph=${graph} standing=${part} />` : reviewers}`;
}
