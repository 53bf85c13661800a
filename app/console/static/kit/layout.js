import { html } from "./html.js";

/** @param {{title: Children, actions?: Children, class?: string, children: Children}} props */
export const Card = ({ title, actions, class: extra = "", children }) =>
  html`<section class="card stack ${extra}">
    <div class="row spread"><h2>${title}</h2>${actions && html`<div class="row">${actions}</div>`}</div>
    ${children}
  </section>`;

/**
 * `columns` maps each heading to what makes its cell. Those in `numeric` are set to the right.
 * @template Item
 * @param {{label: string, items: Item[], columns: Record<string, (item: Item) => Children>,
 *   numeric?: string[], keyOf?: (item: Item) => string}} props
 */
export function Table({ label, items, columns, numeric = [], keyOf }) {
  const names = Object.keys(columns);
  const kind = (/** @type {string} */ name) => (numeric.includes(name) ? "number" : undefined);
  return html`<div class="scrolling" role="group" aria-label=${label} tabindex="0">
    <table>
      <thead><tr>${names.map((name) => html`<th class=${kind(name)}>${name}</th>`)}</tr></thead>
      <tbody>
        ${items.map(
          (item) => html`<tr key=${keyOf?.(item)}>
            ${names.map((name) => html`<td class=${kind(name)}>${columns[name](item)}</td>`)}
          </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

/** @param {{label: string, links: {href: string, name: Children, current: boolean}[]}} props */
export const Tabs = ({ label, links }) =>
  html`<nav class="tabs" aria-label=${label}>
    ${links.map(
      ({ href, name, current }) =>
        html`<a href=${href} aria-current=${current ? "page" : undefined}>${name}</a>`,
    )}
  </nav>`;
