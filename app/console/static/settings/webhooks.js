import { useState } from "preact/hooks";
import { Secret } from "../admin/secret.js";
import { graphUrl } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action, Field, Form } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { usePages } from "../kit/pages.js";
import { Await, Empty } from "../kit/states.js";
import { Name } from "../kit/text.js";
import { Deliveries } from "./deliveries.js";

/** @param {{graph: Graph}} props */
export function Webhooks({ graph }) {
  const webhooks = usePages(graphUrl(graph, "/webhooks"));
  /** @param {Page<Api["WebhookState"]>} page */
  const list = ({ items }) =>
    items.length
      ? items.map(
          (webhook) => html`<${Webhook} key=${webhook.id} graph=${graph} webhook=${webhook} />`,
        )
      : html`<${Empty} title="No webhooks yet">
        Add one below, and it hears of what happens from then on.
      <//>`;
  return html`
    <${Card} title="Webhooks">
      <p class="muted">A webhook tells another program when something happens here.</p>
      <${Await} for=${webhooks}>${list}<//>
      ${webhooks.pager}
    <//>
    <${NewWebhook} graph=${graph} />`;
}

/** @param {{graph: Graph, webhook: Api["WebhookState"]}} props */
function Webhook({ graph, webhook: { id, url, rounds, thresholds } }) {
  const [isOpen, setOpen] = useState(false);
  return html`<div class="stack settings-webhook">
    <div class="row spread">
      <strong><${Name} of=${url} /></strong>
      <div class="row">
        <button type="button" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>Deliveries</button>
        <${Action}
          class="danger"
          onClick=${() => write("DELETE", graphUrl(graph, `/webhooks/${id}`))}
          confirm=${html`<${Name} of=${url} /> gets no more messages, not even those that are waiting.`}
        >Delete<//>
      </div>
    </div>
    <ul class="muted">
      ${rounds && html`<li>When a round of training ends</li>`}
      ${Object.entries(thresholds).map(
        ([name, share]) =>
          html`<li>When a post crosses ${+(100 * share).toPrecision(12)}% for <${Name} of=${name} /></li>`,
      )}
    </ul>
    ${isOpen && html`<${Deliveries} graph=${graph} webhook=${id} />`}
  </div>`;
}

/** @param {{graph: Graph}} props */
function NewWebhook({ graph }) {
  const [secret, setSecret] = useState("");
  const classes = graph.config.task === "node" ? graph.classes : [];

  /** @param {FormData} fields @param {HTMLFormElement} form */
  async function create(fields, form) {
    const percents = fields.getAll("percent").map(Number);
    const thresholds = classes.flatMap((name, at) =>
      percents[at] ? [[name, +(percents[at] / 100).toFixed(4)]] : [],
    );
    const rounds = fields.has("rounds");
    if (!rounds && !thresholds.length) throw Error("Choose at least one thing to be told of.");
    const body = { url: fields.get("url"), rounds, thresholds: Object.fromEntries(thresholds) };
    setSecret((await write("POST", graphUrl(graph, "/webhooks"), body)).secret);
    form.reset();
  }
  return html`<${Card} title="Add a webhook">
    <${Form} submit="Add the webhook" onSubmit=${create} disabled=${!!secret}>
      <${Field} label="Address"><input name="url" type="url" required placeholder="https://" /><//>
      <label><input name="rounds" type="checkbox" defaultChecked /> When a round of training ends</label>
      ${
        classes.length > 0 &&
        html`<p>When a post's probability crosses a percentage, for the classes that you fill in:</p>`
      }
      <div class="fields">
        ${classes.map(
          (name) => html`<${Field} key=${name} label=${html`<${Name} of=${name} />`}>
            <span class="row">
              <input class="settings-number" name="percent" type="number" min="1" max="100" step="0.01" />%
            </span>
          <//>`,
        )}
      </div>
    <//>
    ${
      secret &&
      html`<${Secret} secret=${secret} onDone=${() => setSecret("")}>
        The other program needs it to verify that messages come from here.
      <//>`
    }
  <//>`;
}
