import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action, Field } from "../kit/controls.js";
import { FormDialog } from "../kit/form-dialog.js";
import { count, counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { may } from "../kit/session.js";

export const MAX_AUDIT_SIZE = 5000;
const USUAL_SIZE = 200;

/** @param {{name: string, onSubmit: (fields: FormData) => Promise<unknown>, children: Children}} props */
function Asking({ name, onSubmit, children }) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  return html`
    <button type="button" onClick=${() => setOpen(true)}>${name}</button>
    ${
      isOpen &&
      html`<${FormDialog}
        title=${name}
        submit=${name}
        onSubmit=${(/** @type {FormData} */ fields) => onSubmit(fields).then(close)}
        onClose=${close}
      >${children}<//>`
    }`;
}

/** @param {{graph: Graph, size?: number, focus?: string}} props a `focus` is for a threshold */
export function StartAudit({ graph, size = USUAL_SIZE, focus }) {
  /** @param {FormData} fields */
  async function start(fields) {
    const chosen = graph.classes[Number(fields.get("focus"))];
    if (fields.has("pin")) await write("PUT", graphUrl(graph, "/pin"));
    await write("POST", graphUrl(graph, "/audit"), {
      size: Number(fields.get("size")),
      class: chosen,
    });
  }
  return html`<${Asking} name="Start an audit" onSubmit=${start}>
    <p>
      Posts are drawn at random and mixed into Review. The model does not learn from those answers
      while the audit is open, so they show how often it is right.
    </p>
    <${Field}
      label="Posts to draw"
      hint="200 give accuracy to within about 7 points. You can add more later."
    >
      <input name="size" type="number" min="1" max=${MAX_AUDIT_SIZE} defaultValue=${size} required />
    <//>
    <${Field} label="Look mostly at" hint="Choose a class if you want to act on it automatically.">
      <select name="focus">
        <option value="-1">All classes</option>
        ${graph.classes.map(
          (name, at) =>
            html`<option value=${at} defaultSelected=${name === focus}>${name}</option>`,
        )}
      </select>
    <//>
    <label>
      <input type="checkbox" name="pin" defaultChecked=${focus !== undefined} /> Pin today's
      predictions, so that an assured threshold goes on applying
    </label>
  <//>`;
}

/** @param {{graph: Graph, audit: Api["AuditState"], more?: number}} props */
export function ExtendAudit({ graph, audit, more = USUAL_SIZE / 2 }) {
  const room = Math.min(MAX_AUDIT_SIZE, audit.population) - audit.size;
  /** @param {FormData} fields */
  const extend = (fields) =>
    write("PATCH", graphUrl(graph, "/audit"), { size: audit.size + Number(fields.get("more")) });
  return (
    room > 0 &&
    html`<${Asking} name="Extend the audit" onSubmit=${extend}>
      <${Field}
        label="More posts to draw"
        hint="It has ${count(audit.size)}. Four times the answers make a range half as wide."
      >
        <input
          name="more"
          type="number"
          min="1"
          max=${room}
          defaultValue=${Math.min(more, room)}
          required
        />
      <//>
    <//>`
  );
}

/** @param {Shown} props */
export function AuditControls({ graph, me, audit }) {
  if (!audit?.open) {
    const canStart = may(me, "operator") && graph.counts.labels < graph.counts.nodes;
    return canStart && html`<div class="row"><${StartAudit} graph=${graph} /></div>`;
  }
  const [unanswered, heldBack] = [audit.size - audit.answered, audit.answered - audit.counted];
  const left = unanswered > 0 && `${counted(unanswered, "post")} will stay unanswered.`;
  const confirm = html`The model will learn from its ${counted(audit.answered, "answer")}, and it
    will then take a new audit to measure the model. ${left} This cannot be undone.`;
  return html`
    <div class="job">
      <span>Audit: ${count(audit.answered)} of ${count(audit.size)} answered</span>
      <progress aria-label="Audit" value=${audit.answered} max=${audit.size} />
      ${
        heldBack > 0 &&
        html`<small class="muted">
          ${counted(heldBack, "answer")} will count once the posts drawn earlier are answered.
        </small>`
      }
    </div>
    ${
      may(me, "operator") &&
      html`<div class="row">
        <${ExtendAudit} graph=${graph} audit=${audit} />
        <${Action}
          confirm=${confirm}
          onClick=${() => write("POST", graphUrl(graph, "/audit/close"))}
        >Close the audit<//>
      </div>`
    }`;
}
