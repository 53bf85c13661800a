import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { Select } from "../kit/controls.js";
import { counted, moment, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Table } from "../kit/layout.js";
import { usePages } from "../kit/pages.js";
import { Await, Empty } from "../kit/states.js";
import { Name } from "../kit/text.js";

/** @typedef {Api["DeliveryState"]} Delivery */

const STATES = [
  ["", "All messages"],
  ["waiting", "Waiting"],
  ["delivered", "Delivered"],
  ["failed", "Given up"],
];

/** @param {{type: string, data: any}} delivery */
function news({ type, data }) {
  if (type === "round.finished") return `Round ${data.number} ${data.status}`;
  const crossing = `${data.direction === "up" ? "reached" : "fell below"} ${percent(data.threshold)}`;
  return html`<${Name} of=${data.node} /> ${crossing} for <${Name} of=${data.class} />`;
}

/** @param {Delivery} delivery */
function fate({ status, attempts, error, due_at }) {
  if (status === "delivered") return "Delivered";
  if (status === "waiting" && !error) return "Waiting to be sent";
  const next = status === "failed" ? "Given up" : `To be tried again ${moment(due_at)}`;
  return html`${next}, after ${counted(attempts, "attempt")}<p class="muted name">${error}</p>`;
}

const COLUMNS = {
  When: (/** @type {Delivery} */ { created_at }) => moment(created_at),
  Message: news,
  State: fate,
};

/** @param {{graph: Graph, webhook: string}} props */
export function Deliveries({ graph, webhook }) {
  const [status, setStatus] = useState("");
  const url = graphUrl(graph, `/webhooks/${webhook}/deliveries`, {
    status,
    order: "newest",
    limit: 10,
  });
  const deliveries = usePages(url, { every: () => 3 });
  /** @param {Page<Delivery>} page */
  const list = ({ items }) =>
    items.length
      ? html`<${Table} label="Deliveries" items=${items} columns=${COLUMNS} />`
      : html`<${Empty} title="No such messages">
        Those of the last 30 days appear here as they are sent.
      <//>`;
  return html`
    <div><${Select} aria-label="State" options=${STATES} value=${status} onChange=${setStatus} /></div>
    <${Await} for=${deliveries}>${list}<//>
    ${deliveries.pager}`;
}
