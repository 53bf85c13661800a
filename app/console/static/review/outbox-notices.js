import { useLayoutEffect } from "preact/hooks";
import { counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Notice } from "../kit/states.js";
import { useStore } from "../kit/store.js";
import { Name, Post } from "../kit/text.js";
import { discard, outbox, saved, sendAs, unsent } from "./outbox.js";

/** For when nobody is signed in. */
export function LeftBehind() {
  const names = new Set(saved().flatMap(({ reviewer, refusal }) => (refusal ? [] : [reviewer])));
  return [...names].map(
    (name) => html`<${Notice}>
      This browser keeps unsent answers. They are sent when <${Name} of=${name} /> signs in again.
    <//>`,
  );
}

/** On every screen, since answers are sent from any. @param {{me: Api["Caller"]}} props */
export function OutboxNotices({ me }) {
  const { entries, trouble } = useStore(outbox);
  useLayoutEffect(() => {
    sendAs(me.name);
    return () => sendAs("");
  }, [me.name]);
  const waiting = unsent().length;
  return html`
    ${
      trouble &&
      waiting > 0 &&
      html`<${Notice} tone="warning">
        ${counted(waiting, "answer is", "answers are")} saved in this browser, and will be sent as
        soon as the server can be reached.
      <//>`
    }
    ${entries.map(
      (entry) =>
        entry.refusal &&
        html`<${Notice} key=${entry.key} tone="error">
          Your answer “<${Name} of=${entry.body.label ?? entry.body.answer ?? "undo"} />”${" "}
          ${entry.body.node && html`for <${Name} of=${entry.body.node} />`} was not stored.${" "}
          ${entry.refusal}${" "}
          <button type="button" class="quiet" onClick=${() => discard(entry)}>Dismiss</button>
          ${entry.body.note && html`<${Post} text=${entry.body.note} />`}
        <//>`,
    )}`;
}
