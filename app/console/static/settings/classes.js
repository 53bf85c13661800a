import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { Form } from "../kit/controls.js";
import { count } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card, Table } from "../kit/layout.js";
import { useGet, versionOf } from "../kit/loading.js";
import { Empty, Failure } from "../kit/states.js";
import { ClassTag, Name } from "../kit/text.js";
import { ClassFields, classesOf, NO_CLASSES } from "../upload/class-fields.js";
import {
  ConfirmChange,
  descriptionOf,
  EditClass,
  MergeClass,
  RetireClass,
} from "./class-change.js";

/** @param {{graph: Graph}} props */
export function Classes({ graph }) {
  /** @type {Loaded<Api["ClassList"]>} */
  const counts = useGet(graphUrl(graph, "/classes"), { version: versionOf(graph) });
  const [open, setOpen] = useState(
    /** @type {{view: typeof EditClass, name: string} | null} */ (null),
  );
  const canSpare = graph.classes.length > 2;
  const dialogs = { Edit: EditClass, ...(canSpare && { Merge: MergeClass, Retire: RetireClass }) };

  const size = (/** @type {"labels" | "predictions"} */ what) => (/** @type {string} */ name) => {
    const found = counts.data?.items.find((item) => item.name === name);
    return found ? count(found[what]) : "…";
  };
  /** @type {Record<string, (name: string) => Children>} */
  const columns = {
    Class: (name) => html`
      <${ClassTag} graph=${graph} name=${name} />
      <p class="muted"><${Name} of=${descriptionOf(graph, name)} /></p>`,
    Labels: size("labels"),
    Predictions: size("predictions"),
    Change: (name) => html`<div class="row settings-actions">
      ${Object.entries(dialogs).map(
        ([verb, view]) => html`<button
          type="button"
          class="quiet"
          aria-label="${verb} ${name}"
          onClick=${() => setOpen({ view, name })}
        >${verb}</button>`,
      )}
    </div>`,
  };
  const numeric = ["Labels", "Predictions"];
  return html`
    <${Card} title="Classes">
      ${
        graph.classes.length
          ? html`<${Table} label="Classes" items=${graph.classes} ...${{ columns, numeric }} />`
          : html`<${Empty} title="No classes yet">
            Add at least two below, and reviewing can start.
          <//>`
      }
      ${
        graph.classes.length === 2 &&
        html`<p class="muted">Two must remain, so add another before you merge or retire one.</p>`
      }
      <${Failure} error=${counts.error} />
    <//>
    <${AddClasses} graph=${graph} />
    ${open && html`<${open.view} graph=${graph} name=${open.name} onClose=${() => setOpen(null)} />`}`;
}

/** @param {{graph: Graph}} props */
function AddClasses({ graph }) {
  const [value, setValue] = useState(NO_CLASSES);
  const [change, setChange] = useState(
    /** @type {import("./class-change.js").Change | null} */ (null),
  );
  function ask() {
    const { classes, descriptions } = classesOf(value, graph.classes.length ? 1 : 2);
    const taken = classes.find((name) => graph.classes.includes(name));
    if (taken) throw Error(`There is a class “${taken}” already.`);
    setChange({ add: classes, describe: descriptions });
  }
  const onClose = () => setChange(null);
  function onDone() {
    onClose();
    setValue(NO_CLASSES);
  }
  return html`<${Card} title="Add classes">
    <${Form} submit="Add" onSubmit=${ask}>
      <${ClassFields} label="New classes" value=${value} onChange=${setValue} before=${graph.classes} />
    <//>
    ${
      change &&
      html`<${ConfirmChange} title="Add the classes" ...${{ graph, change, onClose, onDone }}>
        Reviewers can then also answer <${Name} of=${change.add?.join(", ")} />.
      <//>`
    }
  <//>`;
}
