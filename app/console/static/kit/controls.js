import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "./html.js";
import { useAction } from "./loading.js";
import { Failure } from "./states.js";

/** @param {Event} event */
export const entered = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;

/** @param {{label: Children, hint?: Children, children: Children}} props */
export const Field = ({ label, hint, children }) =>
  html`<div class="field">
    <label><span>${label}</span>${children}</label>
    ${hint && html`<small class="muted">${hint}</small>`}
  </div>`;

/** For the name of a graph, a class and the like. @param {object} props */
export const NameInput = (props) =>
  html`<input dir="auto" required maxlength="200" autocomplete="off" ...${props} />`;

/**
 * `options` are pairs of a value and its name.
 * @param {{options: [string, string][], value: string, onChange: (value: string) => void}} props
 */
export const Select = ({ options, value, onChange, ...rest }) =>
  html`<select value=${value} onChange=${(/** @type {Event} */ event) => onChange(entered(event))} ...${rest}>
    ${options.map(([own, name]) => html`<option value=${own}>${name}</option>`)}
  </select>`;

/**
 * It keeps what was typed if `onSubmit` fails, and says why.
 * @param {{onSubmit: (fields: FormData, form: HTMLFormElement) => unknown, submit: Children,
 *   danger?: boolean, disabled?: boolean, beside?: Children, children?: Children}} props
 */
export function Form({ onSubmit, submit, danger, disabled, beside, children }) {
  const { run, busy, error } = useAction(onSubmit);
  /** @param {SubmitEvent} event */
  function send(event) {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    run(new FormData(form), form);
  }
  return html`<form class="stack" onSubmit=${send}>
    ${children}
    <${Failure} error=${error} />
    <div class="row">
      <button class=${danger ? "danger" : "primary"} aria-busy=${busy} disabled=${disabled}>${submit}</button>
      ${beside}
    </div>
  </form>`;
}

/**
 * Open for as long as it is rendered.
 * @param {{title: Children, onClose: () => void, children: Children}} props
 */
export function Dialog({ title, onClose, children }) {
  const [dialog, id] = [useRef(/** @type {HTMLDialogElement | null} */ (null)), useId()];
  useLayoutEffect(() => {
    const opener = /** @type {HTMLElement | null} */ (document.activeElement);
    dialog.current?.showModal();
    return () => void setTimeout(() => document.activeElement === document.body && opener?.focus());
  }, []);
  return html`<dialog ref=${dialog} aria-labelledby=${id} onClose=${onClose}>
    <div class="stack"><h2 id=${id}>${title}</h2>${children}</div>
  </dialog>`;
}

/**
 * A button that runs `onClick` and shows its failure. With `confirm`, which says what will happen,
 * it asks first.
 * @param {{onClick: () => unknown, confirm?: Children, class?: string, children: Children}} props
 */
export function Action({ onClick, confirm, children, ...rest }) {
  const { run, busy, error } = useAction(onClick);
  const [isAsking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return html`
    <button type="button" aria-busy=${busy} onClick=${() => (confirm ? setAsking(true) : run())} ...${rest}>
      ${children}
    </button>
    <${Failure} error=${error} />
    ${
      isAsking &&
      html`<${Dialog} title=${html`${children}?`} onClose=${close}>
        <${Form}
          submit=${children}
          danger=${rest.class === "danger"}
          onSubmit=${() => Promise.resolve(onClick()).then(close)}
          beside=${html`<button type="button" autofocus onClick=${close}>Go back</button>`}
        ><div>${confirm}</div><//>
      <//>`
    }`;
}
