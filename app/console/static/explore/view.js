import { currentRoute, go, linkWith } from "../kit/router.js";

const OF_NODES = ["search", "metadata"];
export const OF_PREDICTIONS = ["label", "source", "min_confidence", "max_confidence"];

/** @type {Record<Api["NodePrediction"]["source"], string>} */
export const SOURCES = {
  expert: "Labelled by a person",
  model: "Predicted",
  pseudo: "Predicted, and learned from",
};

/** @param {string[]} names */
export const cleared = (names) => Object.fromEntries(names.map((name) => [name, null]));
export const NO_FILTERS = cleared([...OF_NODES, ...OF_PREDICTIONS]);

/** @typedef {ReturnType<typeof viewOf>} View */

/**
 * What the address asks to see. The list, its count and its export all read this.
 * @param {Graph} graph
 * @param {Route["query"]} query
 */
export function viewOf(graph, query) {
  /** @param {string[]} names */
  const given = (names) => names.filter((name) => query[name]).map((name) => [name, query[name]]);
  const hasClasses = graph.config.task === "node";
  const ofPredictions = hasClasses ? given(OF_PREDICTIONS) : [];
  const isPredicted = graph.counts.predictions > 0 && query.show !== "all";
  const hasPredictions = hasClasses && (isPredicted || ofPredictions.length > 0);
  /** @type {Record<string, string>} */
  const filters = Object.fromEntries([...given(OF_NODES), ...ofPredictions]);
  return {
    hasPredictions,
    path: hasPredictions ? "/predictions" : "/nodes",
    filters,
    isFiltered: Object.keys(filters).length > 0,
    /** @type {Query} */
    rows: hasPredictions ? { ...filters, order: query.order, text: true } : filters,
  };
}

/** @param {Record<string, string | null>} changes */
export function show(changes) {
  const { query } = currentRoute.value;
  const differs = Object.entries(changes).some(([name, to]) => (to ?? "") !== (query[name] ?? ""));
  if (differs) go(linkWith(changes));
}

/** @param {string} node */
export const nodeLink = (node) => linkWith({ node });
