import { screenLink } from "../kit/address.js";
import { count, counted, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { may } from "../kit/session.js";
import { Notice } from "../kit/states.js";
import { isServing } from "./words.js";

const WIDE_RANGE = 0.2;

/** @typedef {[text: string, link?: Children]} Step */

/** The most pressing first. @param {Shown} shown @returns {Generator<Step>} */
function* steps({ graph, me, audit, rates: { data: rates } }) {
  const isLink = graph.config.task === "link";
  /** @param {string} name @param {string} screen @param {Query} [query] */
  const link = (name, screen, query) =>
    html`<a href=${screenLink(graph, screen, query)}>${name}</a>`;
  const review = may(me, "reviewer") && !isLink && link("Go to Review", "review");
  const rounds = link("See the rounds", "overview", { view: "rounds" });
  const operator = may(me, "operator") ? "" : " An operator can do that.";
  const isManual = graph.config.promote === "manual";

  if (!isServing(graph)) {
    if (isManual)
      yield [`No model is used on this graph until one is promoted.${operator}`, rounds];
    yield isLink || (graph.busy && graph.counts.labels > 1)
      ? ["Wait for the first predictions. This page follows along."]
      : ["Label posts of at least two classes. Predictions follow by themselves.", review];
    return;
  }
  if (graph.outdated && (graph.pinned || isManual)) {
    const remedy = isManual ? "Promote a newer one" : "Release the pin";
    yield [
      `The model in use has not learned the latest labels. ${remedy} if you want that.${operator}`,
      rounds,
    ];
  }
  if (isLink) {
    yield [
      "Open a post to see its likely links. Links cannot be audited.",
      link("Go to Explore", "explore"),
    ];
  } else if (graph.counts.labels >= graph.counts.nodes) {
    yield [
      "Every post has a label, so there is nothing left to predict.",
      link("Go to Explore", "explore"),
    ];
  } else if (audit?.open && audit.answered < audit.size) {
    const left = counted(audit.size - audit.answered, "post");
    yield [`Answer the audit: ${left} to go. They come up in Review among the others.`, review];
  } else {
    const isWide = rates && rates.accuracy.high - rates.accuracy.low > WIDE_RANGE;
    if (!audit) yield [`Start an audit to learn how good the model is.${operator}`];
    else if (rates && !audit.open && (!rates.served || isWide)) {
      yield [`Start a new audit to go on measuring the model.${operator}`];
    } else if (isWide) {
      yield [`Extend the audit for a narrower range.${operator}`];
    } else if (rates) {
      const automation = link("Pick a threshold", "overview", { view: "automation" });
      yield ["See how much can be handled automatically.", automation];
    }
    yield [
      "Label more posts to improve the model. Review offers those that teach it most.",
      review,
    ];
  }
}

/** @param {Shown} props */
export function Advice(props) {
  const { drift } = props.graph;
  return html`<${Card} title="What next?">
    ${
      drift?.warning &&
      html`<${Notice} tone="warning">
        <strong>New posts look different.</strong> ${percent(drift.unlike)} of the
        newest ${count(drift.nodes)} are unlike any that has a label, where about 10% is usual.
        Their predictions may be worse than they look, so label some of them.
      <//>`
    }
    <ul class="overview-steps">
      ${[...steps(props)].map(([text, link]) => html`<li>${text} ${link}</li>`)}
    </ul>
  <//>`;
}
