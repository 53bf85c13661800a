import { useEffect, useState } from "preact/hooks";
import { nodeUrl } from "../kit/address.js";
import { hasStatus, request } from "../kit/api.js";
import { percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { ClassTag } from "../kit/text.js";

/**
 * Read once and never again, since a model that has learned the answer would only repeat it.
 * @param {{graph: Graph, node: string, lead: string, onShown: () => void}} props
 */
export function Guess({ graph, node, lead, onShown }) {
  const [words, setWords] = useState(/** @type {Children} */ (""));
  useEffect(() => {
    const leaving = new AbortController();
    request("GET", nodeUrl(graph, node, "explanation"), undefined, { signal: leaving.signal }).then(
      (/** @type {Api["Explanation"]} */ { model_answer: { label, confidence } }) => {
        setWords(html`${lead} <${ClassTag} graph=${graph} name=${label} /> ${percent(confidence)}`);
        onShown();
      },
      (error) =>
        setWords(
          hasStatus(error, 404) ? "The model has no guess yet." : "The guess could not be loaded.",
        ),
    );
    return () => leaving.abort();
  }, []);
  return html`<span class="muted" role="status">${words}</span>`;
}
