import { moment } from "../kit/format.js";
import { html } from "../kit/html.js";
import { ClassTag, Name, Post } from "../kit/text.js";

const WITHOUT_LABEL = {
  label: "chose a class since retired",
  skip: "skipped",
  escalate: "escalated",
};

/** @param {{graph: Graph, votes: Api["VoteState"][], revealed?: boolean}} props */
export const VoteList = ({ graph, votes, revealed }) =>
  html`<ul class="votes stack">
    ${votes.map(
      (vote) => html`<li>
        <div class="row">
          <strong><${Name} of=${vote.reviewer} /></strong>
          ${
            vote.label === null
              ? WITHOUT_LABEL[vote.answer]
              : html`<${ClassTag} graph=${graph} name=${vote.label} />`
          }
          <small class="muted">
            ${moment(vote.created_at)}${vote.saw_guess && ", after seeing the model's guess"}
          </small>
        </div>
        ${vote.note && html`<blockquote><${Post} text=${vote.note} revealed=${revealed} /></blockquote>`}
      </li>`,
    )}
  </ul>`;
