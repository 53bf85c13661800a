import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { Field, NameInput } from "../kit/controls.js";
import { FormDialog } from "../kit/form-dialog.js";
import { counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { ClassTag, Name } from "../kit/text.js";
import { Previewed } from "./previewed.js";

/** @typedef {Partial<Api["ClassChange"]>} Change */

/** @param {Change} change @param {Api["Touched"]} touched */
function consequences({ rename, merge, retire }, touched) {
  const fate = rename
    ? "renamed"
    : merge
      ? "moved to the other class"
      : "given their next likeliest class";
  /** @type {[number, string, string][]} */
  const all = [
    [touched.labels_renamed, "label", "renamed"],
    [touched.labels_merged, "label", "moved to the other class, which cannot be undone"],
    [touched.labels_reopened, "labelled post", "sent back to review"],
    [touched.labels_restored, "earlier label", "restored"],
    [touched.predictions, "prediction", fate],
    [touched.webhooks, "webhook", retire ? "left without this class" : "updated"],
    [touched.rounds, "earlier round", "dropped, and no longer there to roll back to"],
  ];
  const found = all.filter(([size]) => size);
  return [
    ...found.map(([size, noun, what]) => `${counted(size, noun)} will be ${what}.`),
    ...(found.length ? [] : ["No label or prediction changes."]),
    rename || merge || retire
      ? "A running round stops, and the model learns afresh."
      : "The model learns again.",
  ];
}

/**
 * `children` say what the change is.
 * @param {{graph: Graph, title: string, change: Change, onClose: () => void, onDone: () => void,
 *   children?: Children}} props
 */
export const ConfirmChange = ({ graph, change, children, ...rest }) =>
  html`<${Previewed}
    url=${graphUrl(graph, "/classes")}
    body=${change}
    danger=${!!(change.merge || change.retire)}
    ...${rest}
  >${(/** @type {Api["ClassesChanged"]} */ { touched }) =>
    html`
      <p>${children}</p>
      <ul>${consequences(change, touched).map((line) => html`<li>${line}</li>`)}</ul>`}<//>`;

/** @typedef {{graph: Graph, name: string, onClose: () => void}} Props */

/** @param {Graph} graph @param {string} name */
export const descriptionOf = (graph, name) =>
  new Map(Object.entries(graph.descriptions)).get(name) ?? "";

/**
 * A form, and above it the preview of what it would change.
 * @param {{graph: Graph, title: string, changeOf: (fields: FormData) => [Change, Children],
 *   onClose: () => void, children: Children}} props
 */
function ChangeDialog({ graph, title, changeOf, onClose, children }) {
  const [asked, setAsked] = useState(/** @type {[Change, Children] | null} */ (null));
  return html`
    <${FormDialog}
      submit="Continue"
      onSubmit=${(/** @type {FormData} */ fields) => setAsked(changeOf(fields))}
      ...${{ title, onClose }}
    >${children}<//>
    ${
      asked &&
      html`<${ConfirmChange}
        ...${{ graph, title }}
        change=${asked[0]}
        onClose=${() => setAsked(null)}
        onDone=${onClose}
      >${asked[1]}<//>`
    }`;
}

/** @param {Props} props */
export function EditClass({ graph, name, onClose }) {
  /** @param {FormData} fields */
  function changeOf(fields) {
    const renamed = `${fields.get("name")}`.trim();
    const describe = { [renamed]: fields.get("description") };
    if (renamed === name)
      return [{ describe }, html`<${Name} of=${name} /> gets this description.`];
    if (graph.classes.includes(renamed))
      throw Error("Another class has that name. To make one of the two, merge them.");
    const summary = html`<${Name} of=${name} /> becomes <${Name} of=${renamed} />.`;
    return [{ rename: { [name]: renamed }, describe }, summary];
  }
  const description = descriptionOf(graph, name);
  return html`<${ChangeDialog} title="Change the class" ...${{ graph, changeOf, onClose }}>
    <${Field} label="Name"><${NameInput} name="name" defaultValue=${name} /><//>
    <${Field} label="Description" hint="Reviewers see it, and the model learns from it.">
      <textarea name="description" dir="auto" rows="4" maxlength="2000" defaultValue=${description} />
    <//>
  <//>`;
}

/** @param {Props} props */
export function MergeClass({ graph, name, onClose }) {
  /** @param {FormData} fields */
  function changeOf(fields) {
    const into = `${fields.get("into")}`;
    return [
      { merge: { [name]: into } },
      html`<${Name} of=${name} /> becomes part of <${Name} of=${into} />.`,
    ];
  }
  const others = graph.classes.filter((other) => other !== name);
  return html`<${ChangeDialog} title="Merge the class" ...${{ graph, changeOf, onClose }}>
    <p><${ClassTag} graph=${graph} name=${name} /> goes, and its labels join another class.</p>
    <${Field} label="Merge into">
      <select name="into">${others.map((other) => html`<option value=${other}>${other}</option>`)}</select>
    <//>
  <//>`;
}

/** @param {Props} props */
export const RetireClass = ({ graph, name, onClose }) =>
  html`<${ConfirmChange}
    title="Retire the class"
    change=${{ retire: [name] }}
    onDone=${onClose}
    ...${{ graph, onClose }}
  >
    <${Name} of=${name} /> is no longer an answer. If you add it again, its labels come back.
  <//>`;
