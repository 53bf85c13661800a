import { useLayoutEffect, useState } from "preact/hooks";
import { screenLink } from "../kit/address.js";
import { entered, Field, NameInput, Select } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { go } from "../kit/router.js";
import { ClassFields, classesOf, NO_CLASSES, namesIn, spelt } from "./class-fields.js";
import { useDraft } from "./draft.js";
import { DraftView, SendForm } from "./draft-view.js";
import { dropped } from "./files.js";
import { LANGUAGES } from "./languages.js";
import { LoadingGraph } from "./loading-graph.js";

/** @typedef {import("./class-fields.js").TypedClasses} TypedClasses */

export function Upload() {
  const draft = useDraft(dropped.value);
  useLayoutEffect(() => dropped.set([]), []);
  // Until the user types, these two follow the files.
  const [ownName, setName] = useState(/** @type {string | null} */ (null));
  const [ownClasses, setClasses] = useState(/** @type {TypedClasses | null} */ (null));
  const [language, setLanguage] = useState("en");
  const [loading, setLoading] = useState(/** @type {Graph | null} */ (null));

  const { report } = draft;
  const posts = draft.files.find(({ field }) => field === "nodes")?.file;
  const name = ownName ?? posts?.name.replace(/(?<=.)\.\w+(\.gz)?$/, "").slice(0, 200) ?? "";
  const classes = ownClasses ?? { ...NO_CLASSES, typed: spelt(Object.keys(report?.classes ?? {})) };
  const names = namesIn(classes.typed);

  // Classes matter to a dry run only if there are labels to hold to them.
  const hasLabels = report?.files.some(({ columns }) => columns.label || columns.labels_label);
  const toCheck = ownClasses && hasLabels && names.length > 1 ? JSON.stringify(names) : undefined;
  useLayoutEffect(() => {
    if (toCheck !== draft.options.classes) draft.setOptions({ classes: toCheck });
  }, [toCheck]);
  const mayConfirm =
    !ownClasses && report?.problems.some((problem) => /`classes`|its classes/.test(problem));
  // Only the classes are left to do, unless there are problems to read first.
  useLayoutEffect(() => {
    if (!draft.isSound || document.activeElement?.matches("a, button, input, select, summary"))
      return;
    document.getElementsByName("classes")[0]?.focus({ preventScroll: true });
  }, [draft.isSound]);

  async function start() {
    const { classes: listed, descriptions } = classesOf(classes);
    const fields = { classes: JSON.stringify(listed), descriptions: JSON.stringify(descriptions) };
    /** @type {Api["GraphCreated"]} */
    const graph = await draft.send({ name, language, ...fields });
    if (graph.loading) setLoading(graph);
    else if (location.hash.startsWith("#/upload"))
      go(screenLink(graph, "review"), { replace: true });
  }
  function backToDraft() {
    draft.startAnew();
    setLoading(null);
  }

  if (loading) return html`<${LoadingGraph} created=${loading} onDiscarded=${backToDraft} />`;
  return html`
    <h1>New graph</h1>
    <${DraftView} draft=${draft} isNew>
      <${Card} title="What do you want to tell apart?">
        <${SendForm} draft=${draft} submit="Start labelling" onSubmit=${start}>
          <${ClassFields} value=${classes} onChange=${setClasses} />
          ${
            mayConfirm &&
            names.length > 1 &&
            html`<div>
              <button type="button" onClick=${() => setClasses(classes)}>These are the classes</button>
            </div>`
          }
          <div class="fields">
            <${Field} label="Name of the graph">
              <${NameInput}
                value=${name}
                onInput=${(/** @type {Event} */ event) => setName(entered(event))}
              />
            <//>
            <${Field} label="Language of the posts">
              <${Select} options=${LANGUAGES} value=${language} onChange=${setLanguage} />
            <//>
          </div>
        <//>
      <//>
    <//>`;
}
