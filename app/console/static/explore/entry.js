import { useState } from "preact/hooks";
import { entered } from "../kit/controls.js";
import { html } from "../kit/html.js";

/**
 * A field for a part of the address. What is typed counts on Enter, or when the field is left.
 * @param {{value: string, onEnter: (value: string) => void}} props
 */
export function Entry({ value, onEnter, ...rest }) {
  const [draft, setDraft] = useState({ of: value, text: value });
  if (draft.of !== value) setDraft({ of: value, text: value });
  /** @param {Event} event */
  function type(event) {
    setDraft({ of: value, text: entered(event) });
  }
  /** @param {Event} event */
  function enter(event) {
    const field = /** @type {HTMLInputElement} */ (event.currentTarget);
    if (field.reportValidity()) onEnter(field.value);
  }
  const shown = draft.of === value ? draft.text : value;
  return html`<input value=${shown} onInput=${type} onChange=${enter} onsearch=${enter} ...${rest} />`;
}
