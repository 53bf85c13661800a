import { graphUrl, screenLink } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Field, Select } from "../kit/controls.js";
import { count, duration, moment, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card, Table } from "../kit/layout.js";
import { useAction, useGet } from "../kit/loading.js";
import { may } from "../kit/session.js";
import { Await, Empty, Failure } from "../kit/states.js";
import { Name } from "../kit/text.js";

const MAX_VOTES = 9;

/** @type {Record<string, (reviewer: Api["ReviewerState"]) => Children>} */
const COLUMNS = {
  Reviewer: ({ name }) => html`<${Name} of=${name} />`,
  Labels: ({ labels }) => count(labels),
  Skipped: ({ skips }) => count(skips),
  Escalated: ({ escalations }) => count(escalations),
  Pace: ({ seconds }) => duration(seconds),
  Agreement: ({ agreement, compared }) =>
    html`${percent(agreement)} ${compared > 0 && html`<small class="muted">of ${count(compared)}</small>`}`,
  Overruled: ({ overruled }) => count(overruled),
  "Last answer": ({ last_at }) => moment(last_at),
};

/** @param {{graph: Graph, me: Api["Caller"]}} props */
export function Reviewers({ graph, me }) {
  /** @type {Loaded<Api["Reviewers"]>} */
  const reviewers = useGet(graphUrl(graph, "/reviewers"), { every: () => 10 });
  const isOperator = may(me, "operator");
  /** @param {Api["Reviewers"]} reviewers */
  const table = ({ items }) =>
    items.length
      ? html`
        <${Table}
          label="Reviewers"
          items=${items}
          columns=${COLUMNS}
          numeric=${Object.keys(COLUMNS).slice(1)}
        />
        <small class="muted">
          Pace is the median time for a post. Agreement is with colleagues' votes on the same posts.
          Overruled counts the votes that differ from the final label.
        </small>`
      : html`<${Empty} title="No answers yet">
          They are counted here as they are given in <a href=${screenLink(graph, "review")}>Review</a>.
        <//>`;
  return html`
    <${Card} title=${isOperator ? "Reviewers" : "Your work"}><${Await} for=${reviewers}>${table}<//><//>
    ${isOperator && html`<${VotesNeeded} graph=${graph} me=${me} />`}`;
}

/** @param {{graph: Graph, me: Api["Caller"]}} props */
function VotesNeeded({ graph, me }) {
  const { run, error } = useAction((/** @type {string} */ votes) =>
    write("PATCH", graphUrl(graph), { votes: Number(votes) }),
  );
  const options = Array.from({ length: MAX_VOTES }, (_, less) => [
    `${less + 1}`,
    less ? `${less + 1} reviewers, who must agree` : "One reviewer",
  ]);
  return html`<${Card} title="Blind votes">
    <div class="row">
      <${Field} label="Each post goes to">
        <${Select} options=${options} value=${`${graph.votes}`} onChange=${run} />
      <//>
    </div>
    <${Failure} error=${error} />
    <p class="muted">
      Reviewers do not see each other's votes. If they disagree, or one escalates, the post waits for
      an operator, and the model does not learn from it until then. Each reviewer needs a token in
      their own name,${" "}
      ${may(me, "admin") ? html`which you can make in <a href="#/admin">Admin</a>` : "from an admin"}.
    </p>
  <//>`;
}
