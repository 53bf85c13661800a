import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { Field, Form, Select } from "../kit/controls.js";
import { counted, startOfDay } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Notice } from "../kit/states.js";
import { Previewed } from "./previewed.js";
import { Retention } from "./retention.js";

const WAYS = [
  ["nodes", "Certain posts"],
  ["people", "Everything by certain people"],
  ["metadata", "Posts with a value in a column"],
  ["before", "Posts before a date"],
];

/** @param {string} way */
function fieldsFor(way) {
  if (way === "before") {
    return html`<${Field} label="Date" hint="A post without a time of its own counts from its upload.">
      <input name="value" type="date" max="9999-12-31" required />
    <//>`;
  }
  if (way === "metadata") {
    return html`
      <${Field} label="Column" hint="One that is shown beside the posts.">
        <input name="column" dir="auto" required />
      <//>
      <${Field} label="Value" hint="Exactly as it is written.">
        <input name="value" dir="auto" required />
      <//>`;
  }
  const [label, hint] =
    way === "nodes"
      ? ["Post ids", "One on each line."]
      : [
          "People",
          "One on each line, exactly as in your files. Their engagements and mentions go too.",
        ];
  return html`<${Field} label=${label} hint=${hint}>
    <textarea name="value" dir="auto" rows="4" required />
  <//>`;
}

/** @param {string} way @param {FormData} fields */
function bodyOf(way, fields) {
  const value = `${fields.get("value")}`.trim();
  if (!value) throw Error("Say what to erase.");
  if (way === "before") return { before: startOfDay(value) };
  if (way === "metadata") return { metadata: { [`${fields.get("column")}`]: value } };
  return { [way]: value.split(/\s*\n\s*/) };
}

/** @param {Api["Erasable"]} found */
const extent = ({ nodes, engagements }) =>
  counted(nodes, "post") +
  (engagements
    ? ` and ${counted(engagements, "engagement or mention", "engagements or mentions")}`
    : "");

/** @param {{graph: Graph}} props */
export function Erasure({ graph }) {
  const [way, setWay] = useState("nodes");
  const [body, setBody] = useState(/** @type {object | null} */ (null));
  const [erased, setErased] = useState(/** @type {Api["Erased"] | null} */ (null));
  // Counting them empties the fields, so that what was erased does not stay on the screen.
  const [erasures, setErasures] = useState(0);

  /** @param {FormData} fields */
  function ask(fields) {
    setErased(null);
    setBody(bodyOf(way, fields));
  }
  /** @param {Api["Erased"]} reply */
  function onDone(reply) {
    setBody(null);
    setErased(reply);
    setErasures(erasures + 1);
  }
  /** @param {Api["Erasable"]} found */
  const warning = (found) =>
    found.nodes || found.engagements
      ? html`
        <p>
          <strong>This erases ${extent(found)}.</strong>
          ${` The graph has ${counted(graph.counts.nodes, "post")} in all.`}
        </p>
        <p>Their labels and history go too, and the model learns afresh. It cannot be undone.</p>`
      : html`<p>
          <strong>No post matches.</strong> Go back and check the spelling, or erase to remove
          ${" only the traces of posts that were deleted earlier."}
        </p>`;
  return html`
    <${Card} title="Erase posts or people">
      <p class="muted">
        ${"For when somebody asks to be forgotten. It reaches every question of this graph, but not "}
        other graphs, or backups and exports made earlier.
      </p>
      <${Form} submit="See what would be erased" onSubmit=${ask}>
        <${Field} label="Erase"><${Select} options=${WAYS} value=${way} onChange=${setWay} /><//>
        <div class="stack" key=${`${way} ${erasures}`}>${fieldsFor(way)}</div>
      <//>
      ${erased && html`<${Notice} tone="good">Erased ${extent(erased)}.<//>`}
      ${
        body &&
        html`<${Previewed}
          danger
          title="Erase for good"
          url=${graphUrl(graph, "/erasures")}
          onClose=${() => setBody(null)}
          ...${{ body, onDone }}
        >${warning}<//>`
      }
    <//>
    <${Retention} graph=${graph} />`;
}
