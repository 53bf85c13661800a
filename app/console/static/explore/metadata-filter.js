import { useId, useRef, useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { Field, Select } from "../kit/controls.js";
import { plain } from "../kit/format.js";
import { html } from "../kit/html.js";
import { useGet } from "../kit/loading.js";
import { blurring } from "../kit/preferences.js";
import { Failure } from "../kit/states.js";
import { useStore } from "../kit/store.js";
import { Name } from "../kit/text.js";
import { show } from "./view.js";

/** The API says what is wrong with a mangled link. @param {string | undefined} json */
function entriesOf(json) {
  try {
    return Object.entries(JSON.parse(json ?? "{}"));
  } catch {
    return [];
  }
}

/** @param {[string, unknown][]} entries */
const showOnly = (entries) =>
  show({ metadata: entries.length ? JSON.stringify(Object.fromEntries(entries)) : null });

/** @param {{graph: Graph, chosen?: string}} props */
export function MetadataFilter({ graph, chosen }) {
  /** @type {Loaded<Api["MetadataColumns"]>} */
  const loaded = useGet(graphUrl(graph, "/metadata"));
  const [picked, pick] = useState(/** @type {string | null} */ (null));
  const [form, listId] = [useRef(/** @type {HTMLFormElement | null} */ (null)), useId()];
  const isBlurring = useStore(blurring);
  const [entries, columns] = [entriesOf(chosen), loaded.data?.items ?? []];
  const column = columns.find(({ name }) => name === picked) ?? columns.at(0);
  if (!column && !entries.length) return html`<${Failure} error=${loaded.error} />`;

  /** @param {SubmitEvent} event */
  function add(event) {
    event.preventDefault();
    const field = form.current?.querySelector("input");
    if (!column || !field) return;
    showOnly([...entries, [column.name, field.value]]);
    field.value = "";
  }
  /** @param {string} name */
  function remove(name) {
    form.current?.querySelector("select")?.focus();
    showOnly(entries.filter(([other]) => other !== name));
  }
  return html`<form class="row explore-filters" ref=${form} onSubmit=${add}>
    ${
      column &&
      html`
        <${Field} label="Metadata column">
          <${Select}
            options=${columns.map(({ name }) => [name, name])}
            value=${column.name}
            onChange=${pick}
          />
        <//>
        <${Field} label="Has the value"><input dir="auto" required list=${listId} autocomplete="off" /><//>
        <datalist id=${listId}>
          ${!isBlurring && column.examples.map((value) => html`<option value=${value} />`)}
        </datalist>
        <button>Add filter</button>`
    }
    ${entries.map(
      ([
        name,
        value,
      ]) => html`<button key=${name} type="button" class="explore-chip" onClick=${() => remove(name)}>
        <span class="unseen">Remove the filter </span>
        <${Name} of=${name} />: <${Name} of=${plain(value)} /> <span aria-hidden="true">×</span>
      </button>`,
    )}
  </form>`;
}
