import { graphUrl } from "../kit/address.js";
import { counted, moment, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { Await } from "../kit/states.js";
import { AuditControls } from "./audit-controls.js";
import { isServing, range } from "./words.js";

// Three right answers must not make a headline of 100%.
const VAGUE_RANGE = 0.35;

/** @param {Shown} props */
export function Headline(props) {
  const { graph, audit, rates, version } = props;
  // A closed audit's rates are those of the model that it began with, but it measured later ones.
  const isOld = rates.data?.served === false;
  /** @type {Loaded<Api["AccuracyCurve"]>} */
  const curve = useGet(isOld ? graphUrl(graph, "/accuracy-curve", { limit: 1 }) : null, {
    version,
  });
  const later = curve.data?.points.find(({ served }) => served) ?? curve.data?.points.at(-1);
  const unknown = isServing(graph)
    ? "It takes an audit to tell: a random sample of posts that reviewers answer. " +
      "Ordinary labels cannot, since they are chosen to be hard."
    : "There are no predictions to measure yet.";
  return html`<${Card} title="How good is it?">
    ${
      audit && (isServing(graph) || !audit.open)
        ? html`<${Await} for=${isOld ? curve : rates}>
            ${() => html`<${Accuracy} of=${later ?? rates.data} audit=${audit} />`}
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

/** @param {{of: Api["ErrorRates"] | Api["AccuracyPoint"], audit: Api["AuditState"]}} props */
function Accuracy({ of: { accuracy, served }, audit }) {
  if (accuracy.estimate === null) {
    const next = audit.open
      ? "A figure comes with its first answers."
      : "It was closed without any.";
    return html`<${Unmeasured}>The audit needs answers. ${next}<//>`;
  }
  const subject = served ? "of predictions are right" : "were right when last measured";
  const isVague = accuracy.high - accuracy.low > VAGUE_RANGE;
  const figure = isVague ? range(accuracy) : percent(accuracy.estimate);
  const spread = isVague
    ? "It is too early to say more"
    : `The true figure is very likely within ${range(accuracy)}`;
  return html`
    <p><strong class="overview-figure">${figure}</strong> ${subject}</p>
    <p class="muted">
      ${spread}, going by ${counted(accuracy.labels, "audit answer")}. It speaks of posts that were
      here by ${moment(audit.period.audited_at)}.
    </p>`;
}
