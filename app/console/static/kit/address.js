/**
 * `path` with whichever of `query`'s values are set. A list repeats its name.
 * @param {string} path
 * @param {Query} [query]
 */
export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value == null || value === "" ? [] : [[name, `${value}`]])),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** @param {Pick<Graph, "question">} graph */
export const questionOf = (graph) => (graph.question === "default" ? null : graph.question);

/**
 * An API route below a graph, for the question that is being shown.
 * @param {Pick<Graph, "id" | "question">} graph
 * @param {string} [path]
 * @param {Query} [query]
 */
export const graphUrl = (graph, path = "", query = {}) =>
  address(`graphs/${encodeURIComponent(graph.id)}${path}`, {
    question: questionOf(graph),
    ...query,
  });

/**
 * @param {Graph} graph
 * @param {string} node
 * @param {string} part such as `explanation`
 */
export function nodeUrl(graph, node, part) {
  // A browser would resolve the ids `.` and `..` as folders, however they are encoded.
  const slash = /^\.\.?$/.test(node) ? "%2F" : "/";
  const query = { graph: graph.id, question: questionOf(graph) };
  return address(`nodes/${encodeURIComponent(node)}${slash}${part}`, query);
}

/**
 * The link to one of a graph's screens.
 * @param {Pick<Graph, "id" | "question">} graph
 * @param {string} screen
 * @param {Query} [query]
 */
export const screenLink = (graph, screen, query) => `#/${graphUrl(graph, `/${screen}`, query)}`;
