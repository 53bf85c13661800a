import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../kit/html.js";

/**
 * It takes files that are dropped anywhere on the page, or the browser would leave to show them.
 * @param {{onFiles: (files: File[]) => void, button: string, large?: boolean,
 *   children: Children}} props
 */
export function DropZone({ onFiles, button, large = false, children }) {
  const chooser = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [isOver, setOver] = useState(false);
  const take = (/** @type {FileList | null} */ files) => files?.length && onFiles([...files]);

  useLayoutEffect(() => {
    /** @param {DragEvent} event */
    function onDrag(event) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover");
      if (event.type === "drop") take(event.dataTransfer.files);
    }
    const leaving = new AbortController();
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
      addEventListener(type, onDrag, { signal: leaving.signal });
    }
    return () => leaving.abort();
  }, [onFiles]);

  /** @param {Event} event */
  function onChosen(event) {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    take(input.files);
    // Or choosing the same file again, once it is mended, would do nothing.
    input.value = "";
  }
  return html`<div class="drop-zone ${large ? "large" : ""} ${isOver ? "over" : ""}">
    <div class="stack">${children}</div>
    <button type="button" class=${large ? "primary" : ""} onClick=${() => chooser.current?.click()}>
      ${button}
    </button>
    <input ref=${chooser} type="file" multiple hidden onChange=${onChosen} />
  </div>`;
}

export const PostsWanted = () =>
  html`<p class="muted">
    ${"One row for each post, with its text. Ids, replies, authors and labels help, but are not "}
    needed. CSV, Excel, JSON, Parquet and GraphML all work.
  </p>`;
