import { html } from "../kit/html.js";
import { classColour } from "../kit/text.js";

const [RADIUS_X, RADIUS_Y] = [112, 46];

/**
 * The post in the middle, and around it its neighbours, lettered as in the list.
 * @param {{graph: Graph, of: Api["Neighbourhood"]}} props
 */
export function Picture({ graph, of: { items, edges } }) {
  const places = items.map((_, position) => {
    const angle = Math.PI * (1 + (2 * (position + 0.5)) / items.length);
    return { x: RADIUS_X * Math.cos(angle), y: RADIUS_Y * Math.sin(angle) };
  });
  const labelled = items.filter(({ label }) => label !== null).length;
  return html`<svg class="near-picture" viewBox="-130 -60 260 120" role="img"
    aria-label="The post and ${items.length} of its neighbours, ${labelled} with a label">
    ${edges.map(([from, to]) => {
      const [start, end] = [places[from], places[to]];
      return html`<line class="among" x1=${start.x} y1=${start.y} x2=${end.x} y2=${end.y} />`;
    })}
    ${items.map(({ label, ties }, position) => {
      const { x, y } = places[position];
      const isGroup = ties.every(({ way }) => way === "group");
      return html`<g style=${{ "--colour": classColour(graph, label) }}>
        <line class=${isGroup ? "group" : ""} x2=${x} y2=${y} />
        <circle class=${label === null ? "" : "labelled"} cx=${x} cy=${y} r="10" />
        <text x=${x} y=${y}>${letter(position)}</text>
      </g>`;
    })}
    <circle class="own" r="9" />
  </svg>`;
}

/** Digits would be taken for the classes' keys. @param {number} position */
export const letter = (position) => String.fromCharCode(97 + position);
