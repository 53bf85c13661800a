import { useState } from "preact/hooks";
import { Form, Select } from "../kit/controls.js";
import { useKeptFocus } from "../kit/focus.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Await } from "../kit/states.js";
import { Name } from "../kit/text.js";
import { Columns } from "./columns.js";
import { DropZone, PostsWanted } from "./drop-zone.js";
import { CONTENTS, withFiles } from "./files.js";
import { Findings, Problems, Samples } from "./findings.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @param {{children: Children}} props */
const Waiting = ({ children }) =>
  html`<div class="job" role="status">${children}<progress aria-label="Waiting" /></div>`;

/**
 * The last step, which waits for a sound dry run.
 * @param {{draft: Draft, submit: string, onSubmit: () => Promise<void>, children: Children}} props
 */
export function SendForm({ draft, submit, onSubmit, children }) {
  const [isSending, setSending] = useState(false);
  function send() {
    setSending(true);
    return onSubmit().finally(() => setSending(false));
  }
  const hindrance = draft.isChecking ? "Checking the files…" : "Settle the problems above first.";
  const beside = html`<span class="muted" role="status">${!draft.isSound && hindrance}</span>`;
  return html`<${Form} onSubmit=${send} disabled=${!draft.isSound} ...${{ submit, beside }}>
    ${children}
    ${isSending && html`<${Waiting}>Uploading. Keep this page open.<//>`}
  <//>`;
}

/**
 * `children` are the last step, which is shown once the files have been read.
 * @param {{draft: Draft, isNew: boolean, children: Children}} props
 */
export function DraftView({ draft, isNew, children }) {
  const { files, report, error } = draft;
  const isEmpty = !files.length;
  const failure = { error, reload: draft.checkAgain };
  return html`<div class="stack" ref=${useKeptFocus()}>
    <${Card} title="Files">
      ${files.map((attached) => html`<${FileRow} key=${attached.file.name} ...${{ draft, attached }} />`)}
      <${DropZone}
        key="zone"
        large=${isEmpty}
        button=${isEmpty ? "Choose a file" : "Add a file"}
        onFiles=${(/** @type {File[]} */ more) => draft.setFiles(withFiles(files, more))}
      >
        ${
          isEmpty
            ? html`<strong>Drop a file of posts here</strong><${PostsWanted} />`
            : html`<p class="muted">Optional: more posts, or a file of links, engagements or labels.</p>`
        }
      <//>
    <//>
    ${error && html`<${Await} for=${failure} />`}
    ${
      draft.isChecking &&
      !report &&
      html`<${Waiting}>
        Checking every row, which can take minutes for a large file. Nothing is stored yet.
      <//>`
    }
    ${
      report &&
      html`
        <${Problems} report=${report} />
        <div class="upload-steps">
          <div class="stack"><${Columns} draft=${draft} report=${report} />${children}</div>
          <${report.nodes || !report.problem_count ? Findings : Samples} ...${{ report, isNew }} />
        </div>`
    }
  </div>`;
}

/** @param {{draft: Draft, attached: import("./files.js").Attached}} props */
function FileRow({ draft: { files, setFiles }, attached }) {
  const { file, field } = attached;
  /** @param {string} field */
  const move = (field) => setFiles(files.with(files.indexOf(attached), { file, field }));
  return html`<div class="row spread">
    <strong><${Name} of=${file.name} /></strong>
    <div class="row">
      <${Select} aria-label="What ${file.name} holds" options=${CONTENTS} value=${field} onChange=${move} />
      <button
        type="button"
        aria-label="Remove ${file.name}"
        onClick=${() => setFiles(files.filter((each) => each !== attached))}
      >Remove</button>
    </div>
  </div>`;
}
