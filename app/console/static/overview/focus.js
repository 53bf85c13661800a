import { useLayoutEffect, useRef } from "preact/hooks";

/** Most buttons here go once they are pressed. The focus then moves to the card that held them. */
export function useKeptFocus() {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    const page = /** @type {HTMLElement} */ (root.current);
    let [focused, card] = [page, page];
    page.addEventListener("focusin", (event) => {
      const target = /** @type {HTMLElement} */ (event.target);
      if (!target.closest("dialog")) [focused, card] = [target, target.closest("section") ?? page];
    });
    const observer = new MutationObserver(() => {
      if (focused.isConnected || document.activeElement !== document.body) return;
      const heir = card.isConnected ? card : page;
      heir.tabIndex = -1;
      heir.focus({ preventScroll: true });
    });
    observer.observe(page, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);
  return root;
}
