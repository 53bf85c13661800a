import { graphUrl } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action } from "../kit/controls.js";
import { counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { may } from "../kit/session.js";
import { JobProgress } from "../kit/states.js";
import { isPending, isServing } from "./words.js";

/** @param {Shown & {latest: Api["RoundState"][]}} props `latest` rounds, the newest first */
export function Activity({ graph, me, latest }) {
  const pending = latest.filter(isPending).reverse();
  const other = graph.jobs.find((job) => job.kind !== "round" && job.question === graph.question);
  const { labels, audit_labels, drawn_pairs } = graph.counts;
  const canStart = !pending.length && labels - audit_labels + drawn_pairs >= 2;
  const isOperator = may(me, "operator");
  return html`<${Card} title="What is it doing?">
    <${Served} graph=${graph} />
    ${pending.map(
      (round) => html`<${Pending}
        key=${round.id}
        round=${round}
        isOperator=${isOperator}
      />`,
    )}
    ${!pending.length && other && html`<${JobProgress} job=${other} />`}
    ${
      !pending.length &&
      !other &&
      html`<p class="muted">
        Nothing is running. New labels start the training by themselves.
      </p>`
    }
    ${
      isOperator &&
      html`<div class="row">
        ${
          canStart &&
          html`<${Action} onClick=${() => write("POST", graphUrl(graph, "/rounds"))}>
            Start a round
          <//>`
        }
        <${Pin} graph=${graph} />
      </div>`
    }
  <//>`;
}

/** @param {{graph: Graph}} props */
function Served({ graph }) {
  /** @type {Loaded<Api["RoundState"]>} */
  const round = useGet(graph.served_round && `rounds/${graph.served_round}`);
  if (!isServing(graph))
    return html`<p><strong class="overview-figure small">No model in use</strong></p>`;
  const name = graph.served_round ? `Round ${round.data?.number ?? "…"}` : "The quick model";
  return html`
    <p><strong class="overview-figure small">${name}</strong> makes the predictions</p>
    ${
      graph.pinned &&
      html`<p class="muted">
        It is pinned: training goes on, but no newer model takes over.
      </p>`
    }`;
}

/** @param {{round: Api["RoundState"], isOperator: boolean}} props */
function Pending({ round, isOperator }) {
  const state = round.status === "running" ? "running" : "waiting";
  const following = round.following
    ? `, with up to ${counted(round.following, "more", "more")} to follow`
    : "";
  return html`<div>
    <div class="row spread">
      <span>Round ${round.number} is ${state}${following}</span>
      ${
        isOperator &&
        html`<${Action} class="quiet" onClick=${() => write("POST", `rounds/${round.id}/cancel`)}>
          Cancel round ${round.number}
        <//>`
      }
    </div>
    <${JobProgress} job=${{ ...round, kind: "round" }} />
  </div>`;
}

/**
 * With `promote: manual` nothing takes over by itself, so a pin means nothing.
 * @param {{graph: Graph}} props
 */
function Pin({ graph }) {
  const url = graphUrl(graph, "/pin");
  if (graph.config.promote === "manual" || !isServing(graph)) return null;
  return graph.pinned
    ? html`<${Action}
        confirm="The newest sound model takes over at once, and later ones will too."
        onClick=${() => write("DELETE", url)}
      >Release the pin<//>`
    : html`<${Action}
        confirm="Today's model stays in use until you release the pin. Training goes on behind it."
        onClick=${() => write("PUT", url)}
      >Pin this model<//>`;
}
