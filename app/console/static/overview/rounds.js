import { graphUrl } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action } from "../kit/controls.js";
import { count, duration, moment } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card, Table } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { usePages } from "../kit/pages.js";
import { may } from "../kit/session.js";
import { Await, Empty } from "../kit/states.js";
import { Comparison } from "./comparison.js";
import { PseudoLabels } from "./pseudo-labels.js";
import { isServing } from "./words.js";

/** @typedef {Api["RoundState"]} Round */

const STATUS = { queued: "Waiting", running: "Running", failed: "Failed", cancelled: "Cancelled" };

/** @param {Shown} props */
export function Rounds(props) {
  const { graph, version } = props;
  /** @type {Loaded<Page<Round>>} */
  const kept = useGet(graphUrl(graph, "/rounds", { order: "newest", kept: true }), { version });
  const rounds = kept.data?.items;
  return html`
    <${History} ...${props} served=${rounds?.find(({ id }) => id === graph.served_round)} />
    ${
      !!rounds?.length &&
      html`<${PseudoLabels} ...${props} />
        ${graph.config.task === "node" && html`<${Comparison} ...${props} kept=${rounds} />`}`
    }`;
}

/** @param {Shown & {served?: Round}} props */
function History({ graph, me, version, served }) {
  const pages = usePages(graphUrl(graph, "/rounds", { order: "newest", limit: 10 }), { version });
  const isManual = graph.config.promote === "manual";
  const until = isManual ? "you choose others" : "you release the pin";
  const confirm = `Its predictions replace today's at once, and stay until ${until}.`;

  /** @type {Record<string, (round: Round) => Children>} */
  const columns = {
    Round: ({ number }) => number,
    Outcome: (round) =>
      html`<${Outcome} round=${round} isServed=${round.id === graph.served_round} />`,
    Labels: ({ labels }) => (labels === null ? "" : count(labels)),
    Finished: ({ finished_at }) => finished_at && moment(finished_at),
    Took: ({ started_at: start, finished_at: end }) =>
      start && end && duration((Date.parse(end) - Date.parse(start)) / 1000),
  };
  if (may(me, "operator")) {
    columns.Action = ({ id, number, kept }) =>
      kept &&
      id !== graph.served_round &&
      html`<${Action}
        class="quiet"
        confirm=${confirm}
        onClick=${() => write("POST", `rounds/${id}/promote`)}
      >
        ${served && number < served.number ? "Roll back to" : "Promote"} round ${number}
      <//>`;
  }
  const useQuick =
    may(me, "operator") &&
    (graph.served_round || (isManual && (graph.outdated || !isServing(graph)))) &&
    html`<${Action}
      confirm=${confirm}
      onClick=${() => write("PUT", graphUrl(graph, "/pin"), { predictions: "quick" })}
    >Use the quick model<//>`;
  const none = graph.config.rounds
    ? "The first starts by itself once two classes have labels."
    : "This graph is set to use only the quick model, unless an operator starts a round.";
  return html`<${Card} title="Rounds" class="wide" actions=${useQuick}>
    <p class="muted">
      The quick model learns from labels within seconds. A round takes longer, and also learns from
      its own surest guesses. Only the latest rounds can be brought back.
    </p>
    <${Await} for=${pages}>
      ${(/** @type {Page<Round>} */ { items }) =>
        items.length
          ? html`<${Table}
            label="Rounds"
            items=${items}
            columns=${columns}
            numeric=${["Labels", "Took"]}
            keyOf=${(/** @type {Round} */ { id }) => id}
          />`
          : html`<${Empty} title="No rounds yet">${none}<//>`}
    <//>
    ${pages.pager}
  <//>`;
}

/** @param {{round: Round, isServed: boolean}} props */
function Outcome({ round: { status, promoted, reason, error, settled }, isServed }) {
  if (isServed) return html`<strong class="overview-in-use">In use</strong>`;
  const name = status === "succeeded" ? (promoted ? "Used earlier" : "Not used") : STATUS[status];
  const why = reason?.includes("config.promote") ? "An operator has to promote it." : reason;
  const note = error ?? (promoted ? settled && "It changed hardly anything." : why);
  return html`${name} ${note && html`<small class="muted overview-note">${note}</small>`}`;
}
