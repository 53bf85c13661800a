import { html } from "../kit/html.js";
import { useKeys } from "../kit/keys.js";

/**
 * A button that shows its key, and that the key presses.
 * @param {{letter: string, onPress: () => unknown, off?: boolean, children: Children}} props
 */
export function KeyButton({ letter, onPress, off = false, children }) {
  const press = () => off || onPress();
  /** A double click would act on the next item too. @param {MouseEvent} event */
  const onClick = (event) => event.detail < 2 && press();
  useKeys({ [letter]: press });
  return html`<button type="button" aria-keyshortcuts=${letter} aria-disabled=${off} onClick=${onClick}>
    <kbd aria-hidden="true">${letter.toUpperCase()}</kbd> ${children}
  </button>`;
}
