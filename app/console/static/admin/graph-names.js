import { useEffect, useState } from "preact/hooks";
import { address } from "../kit/address.js";
import { useGet } from "../kit/loading.js";

/** @typedef {{names: Map<string, string>, isComplete: boolean}} GraphNames by id */

/** Every graph's name, read a page at a time. @returns {GraphNames} */
export function useGraphNames() {
  const [cursor, setCursor] = useState(/** @type {number | null} */ (null));
  const [known, setKnown] = useState({ names: new Map(), isComplete: false });
  /** @type {Loaded<Page<Graph>>} */
  const { data: page } = useGet(address("graphs", { cursor }));
  useEffect(() => {
    if (!page) return;
    const names = new Map(known.names);
    for (const { id, name } of page.items) names.set(id, name);
    setKnown({ names, isComplete: page.next === null });
    if (page.next !== null) setCursor(page.next);
  }, [page]);
  return known;
}

/** @param {GraphNames} graphs @param {string} id */
export const nameOf = ({ names, isComplete }, id) =>
  names.get(id) ?? (isComplete ? `Deleted graph ${id.slice(0, 6)}` : "…");
