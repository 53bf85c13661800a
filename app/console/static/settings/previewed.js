import { useLayoutEffect, useState } from "preact/hooks";
import { request, write } from "../kit/api.js";
import { FormDialog } from "../kit/form-dialog.js";
import { html } from "../kit/html.js";
import { Await } from "../kit/states.js";

/** The server speaks of a body's fields, and of nodes. @param {string} refusal */
const inOwnWords = (refusal) =>
  refusal
    .replace(/^people: no node.*/, "No column was marked as the author. Erase by a column's value.")
    .replace(/^metadata: no node has/, "No post has a column")
    .replace("use `merge`", "merge them");

/**
 * Asks the server what a change would touch, and makes it only once the user has seen that.
 * @template Preview
 * @param {{title: string, url: string, body: unknown, danger?: boolean, commit?: () => Promise<any>,
 *   onClose: () => void, onDone: (reply: any) => void,
 *   children: (preview: Preview) => Children}} props `url` has a route `preview` below it
 */
export function Previewed({ title, url, body, danger, commit, onClose, onDone, children }) {
  const [preview, setPreview] = useState(/** @type {{data?: Preview, error?: Error}} */ ({}));
  const reload = () =>
    void request("POST", url.replace(/\?|$/, "/preview$&"), body).then(
      (data) => setPreview({ data }),
      (error) => setPreview({ error: Error(inOwnWords(error.message)) }),
    );
  useLayoutEffect(reload, []);
  return html`<${FormDialog}
    title="${title}?"
    submit=${title}
    disabled=${!preview.data}
    onSubmit=${() => (commit?.() ?? write("POST", url, body)).then(onDone)}
    ...${{ danger, onClose }}
  >
    <div class="stack" aria-live="polite"><${Await} for=${{ ...preview, reload }}>${children}<//></div>
  <//>`;
}
