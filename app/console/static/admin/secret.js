import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../kit/html.js";
import { Notice } from "../kit/states.js";

/**
 * A secret that the server shows only once. `children` say what to do with it.
 * @param {{secret: string, onDone: () => void, children: Children}} props
 */
export function Secret({ secret, onDone, children }) {
  const field = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [outcome, setOutcome] = useState("");
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, []);

  /** `navigator.clipboard` is missing on plain HTTP, and this works everywhere. */
  function copy() {
    field.current?.select();
    setOutcome(document.execCommand("copy") ? "Copied." : "Press Ctrl+C to copy it.");
  }
  return html`<${Notice} tone="good"><div class="stack">
    <p><strong>Copy this now: it is shown only once.</strong> ${children}</p>
    <div class="row">
      <input ref=${field} class="admin-secret" aria-label="Secret" readonly value=${secret} />
      <button type="button" class="primary" onClick=${copy}>Copy</button>
      <button type="button" onClick=${onDone}>Done</button>
      <span>${outcome}</span>
    </div>
  </div><//>`;
}
