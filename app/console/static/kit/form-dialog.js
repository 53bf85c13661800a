import { Dialog, Form } from "./controls.js";
import { html } from "./html.js";

/**
 * A form in a dialog, with the way out beside its button. The other props are the form's.
 * @param {{title: Children, onClose: () => void} & Parameters<typeof Form>[0]} props
 */
export const FormDialog = ({ title, onClose, ...form }) =>
  html`<${Dialog} title=${title} onClose=${onClose}>
    <${Form} beside=${html`<button type="button" onClick=${onClose}>Go back</button>`} ...${form} />
  <//>`;
