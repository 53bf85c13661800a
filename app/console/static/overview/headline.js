import { counted, moment, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Await } from "../kit/states.js";
import { AuditControls } from "./audit-controls.js";
import { isServing, range } from "./words.js";

// Three right answers must not make a headline of 100%.
const VAGUE_RANGE = 0.35;

/** @param {Shown} props */
export function Headline(props) {
  const { graph, audit, rates } = props;
  const unknown = isServing(graph)
    ? "It takes an audit to tell: a random sample of posts that reviewers answer. Ordinary labels cannot, since they are chosen to be hard."
    : "There are no predictions to measure yet.";
  return html`<${Card} title="How good is it?">
    ${
      audit && (isServing(graph) || !audit.open)
        ? html`<${Await} for=${rates}>
            ${(/** @type {Api["ErrorRates"]} */ data) => html`<${Accuracy} rates=${data} audit=${audit} />`}
          <//>`
        : html`<${Unmeasured}>${unknown}<//>`
    }
    ${(isServing(graph) || audit?.open) && html`<${AuditControls} ...${props} />`}
  <//>`;
}

/** @param {{children: Children}} props */
const Unmeasured = ({ children }) =>
  html`<p><strong class="overview-figure small">Not measured yet</strong></p>
    <p class="muted">${children}</p>`;

/** @param {{rates: Api["ErrorRates"], audit: Api["AuditState"]}} props */
function Accuracy({ rates: { accuracy, served }, audit }) {
  if (accuracy.estimate === null) {
    const next = audit.open
      ? "A figure comes with its first answers."
      : "It was closed without any.";
    return html`<${Unmeasured}>The audit needs answers. ${next}<//>`;
  }
  const subject = served ? "of predictions are right" : "were right in an earlier model";
  const isVague = accuracy.high - accuracy.low > VAGUE_RANGE;
  const figure = isVague ? range(accuracy) : percent(accuracy.estimate);
  const spread = isVague
    ? "It is too early to say more"
    : `The true figure is very likely within ${range(accuracy)}`;
  return html`
    <p><strong class="overview-figure">${figure}</strong> ${subject}</p>
    <p class="muted">
      ${spread}, going by ${counted(accuracy.labels, "audit answer")}. It speaks of posts that were here by ${moment(audit.period.audited_at)}.
    </p>`;
}
