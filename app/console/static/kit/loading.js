import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, request, writes } from "./api.js";
import { useStore } from "./store.js";

const RETRY_MILLISECONDS = 2000;

/**
 * Reads `url`, and again after any write, when `version` changes, and every so many seconds.
 * @template [Data=any]
 * @param {string | null} url null reads nothing
 * @param {{every?: (data: Data) => number, version?: unknown, keep?: boolean}} [options]
 *   with `keep`, the previous address's data stays until this one's has come
 * @returns {Loaded<Data>}
 */
export function useGet(url, { every, version, keep = false } = {}) {
  const [state, setState] = useState(
    /** @type {{url: string | null, data?: Data, error?: Error}} */ ({ url: null }),
  );
  const reload = useRef(() => {});
  const written = useStore(writes);

  useLayoutEffect(() => {
    if (url === null) return;
    const leaving = new AbortController();
    let [timer, isReading, isDue] = [0, false, false];

    // One read at a time, so that a slow reply is neither overtaken nor abandoned for ever.
    reload.current = async () => {
      isDue = isReading;
      if (isReading || leaving.signal.aborted) return;
      clearTimeout(timer);
      isReading = true;
      let wait = 0;
      try {
        const data = await request("GET", url, undefined, { signal: leaving.signal });
        if (!leaving.signal.aborted) setState({ url, data });
        wait = 1000 * (every?.(data) ?? 0) * (document.hidden ? 5 : 1);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (leaving.signal.aborted) return;
        const stays = error.isPassing;
        setState((old) => ({ url, error, data: stays && old.url === url ? old.data : undefined }));
        wait = stays ? RETRY_MILLISECONDS : 0;
      }
      isReading = false;
      if (isDue || wait) timer = setTimeout(reload.current, isDue ? 0 : wait);
    };
    reload.current();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [url]);

  const seen = useRef([version, written].join());
  useEffect(() => {
    const current = [version, written].join();
    if (current !== seen.current) reload.current();
    seen.current = current;
  }, [version, written]);

  const isCurrent = state.url === url;
  return {
    data: isCurrent || keep ? state.data : undefined,
    error: isCurrent ? state.error : undefined,
    loading: url !== null && !isCurrent,
    reload: () => reload.current(),
  };
}

/** Changes whenever what a graph serves may have. @param {Graph} graph */
export const versionOf = (graph) =>
  JSON.stringify([graph.counts, graph.served_round, graph.outdated, graph.busy, graph.classes]);

/**
 * Runs what a user asked for, one at a time, and holds on to its failure.
 * @template {unknown[]} Args
 * @param {(...args: Args) => unknown} action
 */
export function useAction(action) {
  const [state, setState] = useState(/** @type {{busy?: boolean, error?: Error}} */ ({}));
  const isRunning = useRef(false);

  /** @param {Args} args */
  async function run(...args) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true });
    try {
      await action(...args);
      setState({});
    } catch (error) {
      setState({ error: /** @type {Error} */ (error) });
    }
    isRunning.current = false;
  }
  return { ...state, run };
}
