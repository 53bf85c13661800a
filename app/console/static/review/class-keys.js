import { useState } from "preact/hooks";
import { Dialog, entered, Field } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { useKeys } from "../kit/keys.js";
import { classColour, Name } from "../kit/text.js";

const KEYS = [..."1234567890"];

/** @typedef {{graph: Graph, onChoose: (name: string) => unknown}} Props */

/** The classes with their descriptions. The first ten have number keys. @param {Props} props */
export function ClassKeys({ graph, onChoose }) {
  const [isFinding, setFinding] = useState(false);
  const numbered = graph.classes.slice(0, KEYS.length);
  useKeys({
    ...Object.fromEntries(numbered.map((name, place) => [KEYS[place], () => onChoose(name)])),
    "/": () => setFinding(true),
  });
  /** @param {string} name */
  function found(name) {
    setFinding(false);
    onChoose(name);
  }
  return html`
    <${ClassButtons} graph=${graph} names=${numbered} keys=${KEYS} onChoose=${onChoose} />
    ${
      graph.classes.length > numbered.length &&
      html`<button type="button" onClick=${() => setFinding(true)}>
        <kbd>/</kbd> Find among all ${graph.classes.length} classes
      </button>`
    }
    ${
      isFinding &&
      html`<${Dialog} title="Find a class" onClose=${() => setFinding(false)}>
        <${Finder} graph=${graph} onChoose=${found} />
      <//>`
    }`;
}

/** @param {Props} props */
function Finder({ graph, onChoose }) {
  const [typed, setTyped] = useState("");
  const place = (/** @type {string} */ name) =>
    name.toLowerCase().indexOf(typed.toLowerCase().trim());
  const names = graph.classes.filter((name) => place(name) >= 0);
  if (typed) names.sort((one, other) => place(one) - place(other) || one.length - other.length);
  /** @param {Event} event */
  function chooseFirst(event) {
    event.preventDefault();
    if (typed && names.length) onChoose(names[0]);
  }
  return html`
    <form onSubmit=${chooseFirst}>
      <${Field}
        label="Name"
        hint=${names.length ? "Enter chooses the first." : "No class has that in its name."}
      >
        <input autofocus dir="auto" onInput=${(/** @type {Event} */ event) => setTyped(entered(event))} />
      <//>
    </form>
    <${ClassButtons} graph=${graph} names=${names} keys=${[]} onChoose=${onChoose} />`;
}

/** @param {Props & {names: string[], keys: string[]}} props */
function ClassButtons({ graph, names, keys, onChoose }) {
  const descriptions = new Map(Object.entries(graph.descriptions));
  /** A double click would answer the next item too. @param {MouseEvent} event @param {string} name */
  const onClick = (event, name) => event.detail < 2 && onChoose(name);
  return html`<div class="review-classes" role="group" aria-label="Classes">
    ${names.map(
      (name, place) => html`<button
        type="button"
        key=${name}
        aria-keyshortcuts=${keys[place]}
        style=${{ "--colour": classColour(graph, name) }}
        onClick=${(/** @type {MouseEvent} */ event) => onClick(event, name)}
      >
        <strong>${keys[place] && html`<kbd>${keys[place]}</kbd>`} <${Name} of=${name} /></strong>
        ${descriptions.has(name) && html`<small class="muted" dir="auto">${descriptions.get(name)}</small>`}
      </button>`,
    )}
  </div>`;
}
