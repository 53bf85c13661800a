import { graphUrl, questionOf } from "../kit/address.js";
import { download } from "../kit/api.js";
import { Select } from "../kit/controls.js";
import { html } from "../kit/html.js";

const FORMATS = [
  ["csv", "CSV"],
  ["jsonl", "JSON Lines"],
  ["parquet", "Parquet"],
];

/** @param {{value: string, onChange: (format: string) => void}} props */
export const FormatChoice = (props) =>
  html`<${Select} aria-label="File format" options=${FORMATS} ...${props} />`;

/**
 * @param {Graph} graph
 * @param {string} what ends the file's name
 * @param {string} path
 * @param {Query} query
 */
export function saveExport(graph, what, path, query) {
  const name = [graph.name, questionOf(graph), what].filter(Boolean).join(" ");
  return download(graphUrl(graph, path, query), `${name}.${query.format}`);
}
