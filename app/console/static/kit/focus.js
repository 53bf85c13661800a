import { useLayoutEffect, useRef } from "preact/hooks";

const HOLDERS = ".post, li, tr, section";

/** Many buttons go once they are pressed. The focus then moves to the row or card that held them. */
export function useKeptFocus() {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    const page = /** @type {HTMLElement} */ (root.current);
    let path = [page];
    page.addEventListener("focusin", (event) => {
      const outwards = event.composedPath().filter((each) => each instanceof HTMLElement);
      if (!outwards[0]?.closest("dialog")) path = outwards;
    });
    const observer = new MutationObserver(() => {
      if (path[0]?.isConnected || document.activeElement !== document.body) return;
      const heir = path.find((each) => each.isConnected && each.matches(HOLDERS)) ?? page;
      heir.tabIndex = -1;
      heir.focus({ preventScroll: true });
    });
    observer.observe(page, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);
  return root;
}
