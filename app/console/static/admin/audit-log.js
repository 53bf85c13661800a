import { useState } from "preact/hooks";
import { address } from "../kit/address.js";
import { entered, Field, Select } from "../kit/controls.js";
import { moment, startOfDay } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card, Table } from "../kit/layout.js";
import { usePages } from "../kit/pages.js";
import { go, linkWith } from "../kit/router.js";
import { Await, Empty } from "../kit/states.js";
import { Facts, Name } from "../kit/text.js";
import { ACTIONS, actionName, factsOf, isLong } from "./entries.js";
import { nameOf } from "./graph-names.js";

/** @typedef {Api["ChangeState"]} Entry */

/** @param {{details: Entry["details"]}} props */
function Details({ details }) {
  const [isWhole, setWhole] = useState(false);
  return html`
    <${Facts} of=${factsOf(details, isWhole)} />
    ${
      isLong(details) &&
      html`<button type="button" class="quiet" onClick=${() => setWhole(!isWhole)}>
        ${isWhole ? "Show less" : "Show more"}
      </button>`
    }`;
}

/** @param {{route: Route, graphs: import("./graph-names.js").GraphNames}} props */
export function AuditLog({ route, graphs }) {
  const { graph = "", actor = "", action = "", since = "" } = route.query;
  const filters = { graph, actor, action, since: startOfDay(since) };
  /** @type {ReturnType<typeof usePages<Entry>>} */
  const log = usePages(address("audit-log", { ...filters, order: "newest", limit: 50 }));
  const filter = (/** @type {string} */ name) => (/** @type {string} */ value) =>
    go(linkWith({ [name]: value }), { replace: true });

  /**
   * What is on the page can be chosen too, such as a graph that has been deleted.
   * @param {"graph" | "action"} name
   * @param {Iterable<string>} known
   * @param {(value: string) => string} describe
   */
  function choice(name, known, describe) {
    const seen = log.data?.items.map((entry) => entry[name] ?? "") ?? [];
    const values = [...new Set(["", ...known, ...seen, filters[name]])];
    const options = values.map((value) => [value, value ? describe(value) : "Any"]);
    return html`<${Select} options=${options} value=${filters[name]} onChange=${filter(name)} />`;
  }
  /** @param {string} name */
  const typing = (name) => (/** @type {Event} */ event) => filter(name)(entered(event));

  /** @type {Record<string, (entry: Entry) => Children>} */
  const columns = {
    When: ({ at }) => moment(at),
    Who: ({ actor }) => html`<${Name} of=${actor} />`,
    What: ({ action }) => actionName(action),
    Graph: ({ graph }) => graph && html`<${Name} of=${nameOf(graphs, graph)} />`,
    Details: ({ details }) => html`<${Details} details=${details} />`,
  };
  /** @param {Page<Entry>} page */
  function list({ items }) {
    if (items.length)
      return html`<div class="admin-log"><${Table} label="Changes" ...${{ items, columns }} /></div>`;
    return Object.values(filters).some(Boolean)
      ? html`<${Empty} title="No change matches"><a href="#/admin?section=log">Clear the filters</a><//>`
      : html`<${Empty} title="Nothing has changed yet">
        Every upload, label and deletion will be listed here.
      <//>`;
  }
  return html`<${Card} title="Audit log">
    <p class="muted">Who changed what, newest first. What “sitgraph” did, the server did by itself.</p>
    <div class="fields">
      <${Field} label="Who">
        <input dir="auto" placeholder="A token's whole name" value=${actor} onInput=${typing("actor")} />
      <//>
      <${Field} label="What">${choice("action", ACTIONS.keys(), actionName)}<//>
      <${Field} label="Graph">
        ${choice("graph", graphs.names.keys(), (id) => nameOf(graphs, id))}
      <//>
      <${Field} label="Since">
        <input type="date" max="9999-12-31" value=${since} onChange=${typing("since")} />
      <//>
    </div>
    <${Await} for=${log}>${list}<//>
    ${log.pager}
  <//>`;
}
