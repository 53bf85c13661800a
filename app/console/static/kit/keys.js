import { useLayoutEffect, useRef } from "preact/hooks";

/** Digits go by their place on the keyboard, and so do the letters of other alphabets.
 * @param {KeyboardEvent} event */
function nameOf({ code, key }) {
  if (key === "?" || key === "/") return key;
  if (/^Digit\d$/.test(code)) return code.slice(-1);
  return /^Key/.test(code) && /[^ -~]/.test(key) ? code.slice(-1).toLowerCase() : key.toLowerCase();
}

// A held Enter would press a button again and again, and so answer posts that nobody has read.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) {
    event.preventDefault();
  }
});

/**
 * Keys that act anywhere but in a field or a dialog. A key that is held down acts once.
 * @param {Record<string, () => unknown>} actions
 */
export function useKeys(actions) {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    function onKey(event) {
      const action = latest.current[nameOf(event)];
      const target = /** @type {Element} */ (event.target);
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (target.closest("input:not([type=checkbox]), textarea, dialog")) return;
      event.preventDefault();
      if (!event.repeat) action();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
