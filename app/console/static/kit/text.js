import { useState } from "preact/hooks";
import { count, plain } from "./format.js";
import { html } from "./html.js";
import { blurring } from "./preferences.js";
import { useStore } from "./store.js";

const COLOURS = 8;

/**
 * An id or a name, kept from reordering the words around it.
 * @param {{of: string}} props
 */
export const Name = ({ of }) => html`<bdi class="name">${of}</bdi>`;

/** @param {Graph} graph @param {string | null} name */
export function classColour(graph, name) {
  const number = name === null ? -1 : graph.classes.indexOf(name);
  return number < 0 ? "var(--no-class)" : `var(--class-${number % COLOURS})`;
}

/** @param {{graph: Graph, name: string}} props */
export const ClassTag = ({ graph, name }) =>
  html`<span class="tag" style=${{ "--colour": classColour(graph, name) }}><${Name} of=${name} /></span>`;

/**
 * What somebody posted. It is blurred if the user wants that, and cut after `limit` characters.
 * @param {{text: string, limit?: number, revealed?: boolean}} props
 */
export function Post({ text, limit = 280, revealed = false }) {
  const [shown, setShown] = useState(/** @type {string | null} */ (null));
  const [whole, setWhole] = useState(/** @type {string | null} */ (null));
  const isBlurred = useStore(blurring) && !revealed && shown !== text;
  if (!text.trim()) return html`<p class="post muted">No text</p>`;
  const isLong = text.length > 1.2 * limit;
  const isCut = isLong && whole !== text;
  const part = isCut ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…` : text;
  return html`<div class="post ${isBlurred ? "blurred" : ""}">
    <p dir="auto" aria-hidden=${isBlurred}>${part}</p>
    ${isBlurred && html`<button type="button" onClick=${() => setShown(text)}>Reveal</button>`}
    ${
      isLong &&
      !isBlurred &&
      html`<button type="button" class="quiet" onClick=${() => setWhole(isCut ? text : null)}>
        ${isCut ? `Show all ${count(text.length)} characters` : "Show less"}
      </button>`
    }
  </div>`;
}

/**
 * Names and values, such as a post's metadata. That can quote the post, so it is blurred with it.
 * @param {{of: Record<string, unknown>, blurred?: boolean}} props
 */
export function Facts({ of, blurred = false }) {
  const entries = Object.entries(of).filter(([, value]) => value != null && value !== "");
  return (
    entries.length > 0 &&
    html`<dl class="facts ${blurred ? "blurred" : ""}" aria-hidden=${blurred}>
      ${entries.map(
        ([name, value]) =>
          html`<div><dt><${Name} of=${name} /></dt><dd><${Name} of=${plain(value)} /></dd></div>`,
      )}
    </dl>`
  );
}
