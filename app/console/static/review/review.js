import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { screenLink } from "../kit/address.js";
import { Select } from "../kit/controls.js";
import { counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { go, linkWith } from "../kit/router.js";
import { may } from "../kit/session.js";
import { Empty, Failure } from "../kit/states.js";
import { useStore } from "../kit/store.js";
import { ClassTag } from "../kit/text.js";
import { Answering } from "./answering.js";
import { Bench } from "./bench.js";
import { Desk } from "./desk.js";
import { Guess } from "./guess.js";
import { KeyButton } from "./key-button.js";
import { outbox } from "./outbox.js";

/** @param {ScreenProps} props */
export function Review(props) {
  const { graph, me } = props;
  if (!graph.counts.nodes) {
    return html`<${Empty} title=${graph.busy ? "The posts are being loaded" : "There are no posts"}>
      ${
        graph.busy
          ? "Reviewing starts here as soon as they are in."
          : "An operator can add some in Settings."
      }
    <//>`;
  }
  if (graph.classes.length < 2) {
    return html`<${Empty} title="The classes have no names yet">
      ${
        may(me, "operator")
          ? html`Name at least two in <a href=${screenLink(graph, "settings")}>Settings</a>, and come back.`
          : "Reviewing starts here once an operator has named at least two."
      }
    <//>`;
  }
  return html`<${Reviewing} ...${props} />`;
}

/** @param {ScreenProps} props */
function Reviewing({ graph, route }) {
  const likely = graph.classes.find((name) => name === route.query.likely);
  const previous = useRef(/** @type {Desk | undefined} */ (undefined));
  const desk = useMemo(() => new Desk(graph, { class: likely }, previous.current), [likely]);
  previous.current = desk;
  useLayoutEffect(() => desk.open(), [desk]);
  const { items, answered, ordered, error } = useStore(desk.state);
  const [item] = items;

  const orders = [
    ["", "What teaches most"],
    ...graph.classes.map((name) => [name, `Likely ${name}`]),
  ];
  const footer = html`
    <div class="row review-last">
      <${KeyButton} letter="u" off=${!answered.length} onPress=${() => desk.undo()}>Undo<//>
      <${LastAnswer} key=${answered.length} graph=${graph} desk=${desk} />
    </div>
    <div class="row spread">
      <small class="muted"><${Outlook} graph=${graph} ordered=${ordered} /></small>
      <${Select}
        aria-label="Which posts come first"
        options=${orders}
        value=${likely ?? ""}
        onChange=${(/** @type {string} */ name) => go(linkWith({ likely: name }))}
      />
    </div>`;
  const lull = html`<div class="stack">
    <${Failure} error=${error} />
    <${Lull} desk=${desk} />
  </div>`;
  return html`<${Bench} graph=${graph} item=${item} near=${item?.near} lull=${lull}>
    ${() => html`${item && html`<${Answering} graph=${graph} desk=${desk} item=${item} />`}${footer}`}
  <//>`;
}

/** @param {{desk: Desk}} props */
function Lull({ desk }) {
  const { trouble } = useStore(outbox);
  const { error, isExhausted } = desk.state.value;
  if (trouble || error) {
    return html`<${Empty} title="Waiting for the server">The next post comes as soon as it answers.<//>`;
  }
  if (!isExhausted) return html`<p class="muted loading">Fetching the next post…</p>`;
  return html`<${Empty} title="Nothing is left for you just now">
    ${
      desk.ordering.class
        ? "More of this kind appear when the model has learned from the latest labels."
        : "The other posts are labelled, with colleagues, or have your answer. " +
          "Any that come free appear here."
    }${" "}
    <button type="button" class="quiet" onClick=${() => desk.recallSkipped()}>Show what I skipped</button>
  <//>`;
}

/** @param {{graph: Graph, desk: Desk}} props */
function LastAnswer({ graph, desk }) {
  const { answered, items } = desk.state.value;
  const last = answered.at(-1);
  // A model that comes later, or that is asked again after an undo, has learned this very answer.
  const [hasGuess] = useState(
    graph.counts.predictions > 0 && ![last?.item, items[0]].some((item) => item?.isUndone),
  );
  if (!last) return html`<span class="muted">Press a class's number to label the post.</span>`;
  const { item, choice } = last;
  if (!choice.label) {
    return choice.answer === "skip" ? "Last post: skipped." : "Last post: sent to an operator.";
  }
  return html`
    <span>Last post: you chose <${ClassTag} graph=${graph} name=${choice.label} /></span>
    ${
      hasGuess &&
      html`<${Guess}
        graph=${graph}
        node=${item.node}
        lead="and the model had guessed"
        onShown=${() => desk.amend(item, { sawGuess: true })}
      />`
    }`;
}

/** What the labels are leading to. @param {{graph: Graph, ordered?: boolean}} props */
function Outlook({ graph, ordered }) {
  const { predictions } = graph.counts;
  const votes = graph.votes > 1 && `A label counts once ${graph.votes} reviewers agree. `;
  if (predictions) {
    const link = html`<a href=${screenLink(graph, "explore")}>${counted(predictions, "prediction")}</a>`;
    return html`${votes}${link} so far. They follow your labels.`;
  }
  if (graph.config.promote === "manual")
    return "Predictions appear once an operator promotes some.";
  if (ordered === false)
    return html`${votes}Posts come at random until the model has read them all.`;
  return html`${votes}Predictions arrive once two classes have a label.`;
}
