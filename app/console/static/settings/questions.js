import { useState } from "preact/hooks";
import { graphUrl, questionOf, screenLink } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action, Field, Form, NameInput, Select } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Card, Table } from "../kit/layout.js";
import { go, linkWith } from "../kit/router.js";
import { Name } from "../kit/text.js";
import { ClassFields, classesOf, NO_CLASSES } from "../upload/class-fields.js";

const TASKS = [
  ["node", "Which class each post belongs to"],
  ["link", "Which posts should be linked"],
];

/** @param {{graph: Graph}} props */
export function Questions({ graph }) {
  const [task, setTask] = useState("node");
  const [classes, setClasses] = useState(NO_CLASSES);

  /** @param {FormData} fields @param {HTMLFormElement} form */
  async function add(fields, form) {
    const body = {
      name: fields.get("question"),
      config: { task },
      ...(task === "node" && classesOf(classes)),
    };
    await write("POST", graphUrl(graph, "/questions"), body);
    form.question.value = "";
    setClasses(NO_CLASSES);
  }
  /** @param {string} question */
  async function remove(question) {
    await write("DELETE", graphUrl({ ...graph, question }, "/questions"));
    if (question === graph.question) go(linkWith({ question: null }), { replace: true });
  }
  /** @type {Record<string, (question: string) => Children>} */
  const columns = {
    Question: (question) =>
      html`<a href=${screenLink({ ...graph, question }, "")}><${Name} of=${question} /></a>`,
    Action: (question) =>
      questionOf({ question })
        ? html`<${Action}
            class="danger"
            onClick=${() => remove(question)}
            confirm=${html`The posts stay, but the labels, predictions and webhooks
              ${" of "}<${Name} of=${question} /> go for good.`}
          >Delete<//>`
        : html`<span class="muted">The first question goes only with the graph.</span>`,
  };
  return html`
    <${Card} title="Questions">
      <p class="muted">
        ${"One post can be both hateful and false. Each question about the same posts has its own "}
        classes, labels and predictions.
      </p>
      <${Table} label="Questions" items=${graph.questions} columns=${columns} keyOf=${String} />
    <//>
    <${Card} title="Add a question">
      <${Form} submit="Add the question" onSubmit=${add}>
        <${Field} label="Name"><${NameInput} name="question" /><//>
        <${Field} label="It asks">
          <${Select} options=${TASKS} value=${task} onChange=${setTask} />
        <//>
        ${task === "node" && html`<${ClassFields} value=${classes} onChange=${setClasses} />`}
      <//>
    <//>`;
}
