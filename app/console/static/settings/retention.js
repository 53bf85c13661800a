import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action, Field, Form } from "../kit/controls.js";
import { count, counted, daysFromNow } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Previewed } from "./previewed.js";

/** @param {{graph: Graph}} props */
export function Retention({ graph }) {
  const [days, setDays] = useState(0);
  const current = graph.retention_days;
  const keepFor = (/** @type {number | null} */ retention_days) =>
    write("PATCH", graphUrl(graph), { retention_days });
  const all = counted(graph.counts.nodes, "post");
  const close = () => setDays(0);

  /** @param {Api["Erasable"]} found */
  const warning = ({ nodes }) => html`
    <p>
      <strong>Within a minute, this erases ${count(nodes)} of ${all},</strong>
      ${` with their labels. From then on, posts older than ${counted(days, "day")} are erased daily.`}
    </p>
    <p>Erased posts cannot be brought back.</p>`;
  return html`<${Card} title="Retention">
    <p role="status">
      ${
        current
          ? `Posts older than ${counted(current, "day")} are erased daily.`
          : "Posts are kept until you erase them."
      }
    </p>
    <${Form}
      submit="Set retention"
      onSubmit=${(/** @type {FormData} */ fields) => setDays(Number(fields.get("days")))}
      beside=${current && html`<${Action} onClick=${() => keepFor(null)}>Keep posts for ever<//>`}
    >
      <${Field} label="Days to keep a post" hint="From its own time, or without one from its upload.">
        <input class="settings-number" name="days" type="number" min="1" max="36500" required />
      <//>
    <//>
    ${
      days > 0 &&
      html`<${Previewed}
        danger
        title="Erase older posts"
        url=${graphUrl(graph, "/erasures")}
        body=${{ before: daysFromNow(-days) }}
        commit=${() => keepFor(days)}
        onClose=${close}
        onDone=${close}
      >${warning}<//>`
    }
  <//>`;
}
