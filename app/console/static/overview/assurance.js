import { graphUrl, screenLink } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action } from "../kit/controls.js";
import { counted, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { may } from "../kit/session.js";
import { Notice } from "../kit/states.js";
import { ClassTag } from "../kit/text.js";
import { ExtendAudit, MAX_AUDIT_SIZE, StartAudit } from "./audit-controls.js";
import { leastConfidence } from "./words.js";

/** @typedef {Shown & {threshold: Api["ThresholdState"]}} Props */

/** @param {{graph: Graph, name: string, from: number}} props */
export function CoveredLink({ graph, name, from }) {
  const query = { label: name, source: "unlabelled", min_confidence: from };
  return html`<a href=${screenLink(graph, "explore", query)}>See these posts</a>`;
}

/**
 * The API's `reason` speaks of routes, so this says the same from its other fields.
 * @param {Props} props
 */
export function Assurance(props) {
  const { graph, me, audit, threshold } = props;
  // Otherwise it is about a new audit, of whatever is in use.
  const isOfAudit = !threshold.more_labels || audit?.open;
  const pin = () => write("PUT", graphUrl(graph, "/pin"), { predictions: "audited" });
  return html`
    ${
      audit &&
      !audit.served &&
      isOfAudit &&
      html`<${Notice} tone="warning">
        What follows is about the model that the audit began with, and another is in use now. Go
        back to that model before you act on it, or audit today's.
      <//>
      ${
        may(me, "operator") &&
        html`<div class="row">
          <${Action}
            confirm="Its predictions replace today's at once, and stay until you release the pin."
            onClick=${pin}
          >Use the audited model<//>
        </div>`
      }`
    }
    <${threshold.confidence === null ? Lacking : Found} ...${props} />`;
}

/** @param {Props} props */
function Found({ graph, threshold }) {
  const { label, covered, precision, assurance, unaudited, applies } = threshold;
  const confidence = threshold.confidence ?? 1;
  return html`
    <p><strong class="overview-figure">${leastConfidence(confidence)}</strong> confidence or more</p>
    <p>
      ${counted(covered, "unlabelled post")} predicted
      as <${ClassTag} graph=${graph} name=${label} /> reach it.
      With ${percent(assurance)} assurance, at least ${percent(precision)} of those predictions are
      right.
    </p>
    ${
      applies &&
      html`<${Notice} tone="good">
        It applies to the predictions in
        use. <${CoveredLink} graph=${graph} name=${label} from=${confidence} />
      <//>`
    }
    ${
      applies &&
      !graph.pinned &&
      graph.config.promote !== "manual" &&
      html`<p class="muted">
        It stops applying when a newer model takes over, unless this one is pinned.
      </p>`
    }
    ${
      unaudited > 0 &&
      html`<${Notice} tone="warning">
        It says nothing of the ${counted(unaudited, "post")} above it that came or changed after the
        audit began. They are listed with the others: review them by hand, or start a new audit.
      <//>`
    }`;
}

/** @param {Props} props */
function Lacking({ graph, me, audit, threshold: { more_labels: more, label, precision } }) {
  const open = audit?.open ? audit : undefined;
  const size = (more ?? 0) + (open?.answered ?? 0);
  const title = html`<p>
    <strong class="overview-figure small">None for ${percent(precision)} yet</strong>
  </p>`;
  if (open && open.counted < open.answered) {
    return html`${title}<p>Some answers do not count yet. Answer the audit's earlier posts in Review.</p>`;
  }
  if (more === null || size > MAX_AUDIT_SIZE) {
    return html`${title}
      <p>
        An audit is unlikely to assure this: the model is not that precise on this class, or too few
        posts would be left to act on. Ask for less, improve the model with more labels, or review
        these posts by hand.
      </p>`;
  }
  const canAnswer = open && open.answered < open.size && may(me, "reviewer");
  const control = open
    ? size > open.size &&
      html`<${ExtendAudit} graph=${graph} audit=${open} more=${size - open.size} />`
    : html`<${StartAudit} graph=${graph} size=${size} focus=${label} />`;
  return html`${title}
    <p>
      It takes about ${counted(more, open ? "more audit answer" : "audit answer")}, if the model
      errs rarely enough. ${!open && "They go into a new audit that looks mostly at this class."}
    </p>
    <div class="row">
      ${may(me, "operator") && control}
      ${canAnswer && html`<a href=${screenLink(graph, "review")}>Answer them in Review</a>`}
    </div>`;
}
