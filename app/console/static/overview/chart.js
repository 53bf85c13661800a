import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Table } from "../kit/layout.js";

const HEIGHT = 250;
const MARGIN = { top: 12, right: 22, bottom: 44, left: 62 };

/** @typedef {{title: string, ticks: number[], ends?: number[], format: (value: number) => string}} Axis */
/** @typedef {{x: number, rate: Api["Rate"], title: string}} Estimate */

/** Round numbers that span two ends. @param {number} low @param {number} high @param {number} least step */
function ticksOver(low, high, least) {
  const rough = Math.max((high - low) / 5, least);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, at) => (first + at) * step);
}

/** From 0. @param {string} title @param {number[]} values @returns {Axis} */
export const countAxis = (title, values) => ({
  title,
  ticks: ticksOver(0, Math.max(...values), 1),
  format: count,
});

/** Up to 100%. @param {string} title @param {number[]} values @returns {Axis} */
export const shareAxis = (title, values) => ({
  title,
  ticks: ticksOver(Math.min(90, ...values.map((value) => 100 * value)), 100, 1).map((n) => n / 100),
  format: (share) => `${Math.round(100 * share)}%`,
});

/** @param {Axis} axis @param {number} start @param {number} end @returns {Scale} */
function scaleOf({ ticks, ends = ticks }, start, end) {
  const [low, high] = [ends[0], ends[ends.length - 1]];
  return (value) => start + ((value - low) / (high - low)) * (end - start);
}

/** A chart is drawn at its real size, so that its text is as large as the page's. */
function useWidth() {
  const [element, [width, setWidth]] = [
    useRef(/** @type {Element | null} */ (null)),
    useState(500),
  ];
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setWidth(Math.max(contentRect.width, HEIGHT)),
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return { element, width };
}

/**
 * Axes around what its child draws, and the same `figures` as a table.
 * @param {{label: string, x: Axis, y: Axis, legend?: Children, figures: object,
 *   children: (x: Scale, y: Scale) => Children}} props
 */
export function Chart({ label, x, y, legend, figures, children }) {
  const { element, width } = useWidth();
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const [toX, toY] = [scaleOf(x, left, right), scaleOf(y, bottom, top)];
  return html`<div class="chart" ref=${element}>
    <svg role="img" aria-label=${label} width="100%" height=${HEIGHT}>
      ${y.ticks.map(
        (tick) => html`
          <line class="rule" x1=${left} x2=${right} y1=${toY(tick)} y2=${toY(tick)} />
          <text x=${left - 8} y=${toY(tick) + 4} text-anchor="end">${y.format(tick)}</text>`,
      )}
      ${x.ticks.map((tick) => html`<text x=${toX(tick)} y=${bottom + 18}>${x.format(tick)}</text>`)}
      <text x=${(left + right) / 2} y=${HEIGHT - 6}>${x.title}</text>
      <text transform="translate(11 ${(top + bottom) / 2}) rotate(-90)">${y.title}</text>
      ${children(toX, toY)}
    </svg>
    ${legend && html`<div class="row legend">${legend}</div>`}
    <details>
      <summary>Show as a table</summary>
      <${Table} label=${label} ...${figures} />
    </details>
  </div>`;
}

/** @param {{colour: string, children: Children}} props */
export const Key = ({ colour, children }) =>
  html`<span class="chart-key" style=${{ "--colour": colour }}>${children}</span>`;

/**
 * Dots on a line, each with a bar for its interval.
 * @param {{of: Estimate[], x: Scale, y: Scale, colour?: string}} props
 */
export function Estimates({ of, x, y, colour = "var(--accent)" }) {
  const dots = of.flatMap(({ x: at, rate, title }) =>
    rate.estimate === null ? [] : [{ cx: x(at), cy: y(rate.estimate), rate, title }],
  );
  return html`<g class="estimates" style=${{ color: colour }}>
    <polyline points=${dots.map(({ cx, cy }) => `${cx},${cy}`).join(" ")} />
    ${dots.map(
      ({ cx, cy, rate, title }) => html`<g>
        <title>${title}</title>
        <line x1=${cx} x2=${cx} y1=${y(rate.low)} y2=${y(rate.high)} />
        <circle cx=${cx} cy=${cy} r="3.5" />
      </g>`,
    )}
  </g>`;
}
