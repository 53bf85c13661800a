import { Field, Select } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Entry } from "./entry.js";
import { MetadataFilter } from "./metadata-filter.js";
import { NO_FILTERS, SOURCES, show } from "./view.js";

const SOURCE_CHOICES = [
  ["", "Any source"],
  ["expert", SOURCES.expert],
  ["unlabelled", SOURCES.model],
  ["pseudo", SOURCES.pseudo],
  ["model", "Predicted, but not learned from"],
];
const ORDERS = [
  ["", "As uploaded"],
  ["most_confident", "Most confident first"],
  ["least_confident", "Least confident first"],
];

/** @param {{graph: Graph, view: import("./view.js").View, query: Route["query"]}} props */
export function Filters({ graph, view, query }) {
  /** @param {string} name */
  const setter = (name) => (/** @type {string} */ value) => show({ [name]: value });
  /** @param {string} label @param {string} name @param {string[][]} options */
  const choice = (label, name, options) => html`<${Field} label=${label}>
    <${Select} options=${options} value=${query[name] ?? ""} onChange=${setter(name)} />
  <//>`;
  const classes = [...new Set([...graph.classes, query.label].filter(Boolean))];
  return html`<section class="card stack" aria-label="Filters">
    <form
      class="row explore-search"
      role="search"
      onSubmit=${(/** @type {Event} */ event) => event.preventDefault()}
    >
      <${Entry}
        type="search"
        dir="auto"
        maxlength="1024"
        aria-label="Search"
        placeholder="A word or phrase in the text, or a post's id"
        value=${query.search ?? ""}
        onEnter=${setter("search")}
      />
      <button class="primary">Search</button>
      <button type="button" aria-disabled=${!view.isFiltered} onClick=${() => show(NO_FILTERS)}>
        Clear filters
      </button>
    </form>
    <div class="row explore-filters">
      ${
        graph.config.task === "node" &&
        classes.length > 0 &&
        choice("Class", "label", [["", "Any class"], ...classes.map((name) => [name, name])])
      }
      ${
        view.hasPredictions &&
        html`
          ${choice("Source", "source", SOURCE_CHOICES)}
          <div class="row">
            <${Bound} label="Confidence from, %" name="min_confidence" open="0" query=${query} />
            <${Bound} label="Up to, %" name="max_confidence" open="100" query=${query} />
          </div>
          ${choice("Order", "order", ORDERS)}`
      }
    </div>
    <${MetadataFilter} graph=${graph} chosen=${query.metadata} />
  </section>`;
}

/** @param {{label: string, name: string, open: string, query: Route["query"]}} props */
function Bound({ label, name, open, query }) {
  /** @param {string | undefined} number @param {number} factor */
  const times = (number, factor) => (number ? `${+(+number * factor).toPrecision(12)}` : "");
  return html`<${Field} label=${label}>
    <${Entry}
      type="number"
      min="0"
      max="100"
      step="any"
      placeholder=${open}
      value=${times(query[name], 100)}
      onEnter=${(/** @type {string} */ percent) => show({ [name]: times(percent, 0.01) })}
    />
  <//>`;
}
