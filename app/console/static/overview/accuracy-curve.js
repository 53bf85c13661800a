import { graphUrl } from "../kit/address.js";
import { count, counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { Await, Empty } from "../kit/states.js";
import { Chart, countAxis, Estimates, Key, shareAxis } from "./chart.js";
import { modelName, rateText } from "./words.js";

/** @typedef {Api["AccuracyPoint"]} Point */

const SERIES = [
  { name: "Quick model", colour: "var(--class-1)", isRound: false },
  { name: "Rounds", colour: "var(--accent)", isRound: true },
];

/** @type {Record<string, (point: Point) => Children>} */
const COLUMNS = {
  Model: (point) => modelName(point.round_number) + (point.served ? " (in use)" : ""),
  Labels: (point) => count(point.labels),
  Accuracy: (point) => rateText(point.accuracy),
};

/** @param {Shown} props */
export function AccuracyCurve({ graph, version }) {
  const curve = useGet(graphUrl(graph, "/accuracy-curve", { limit: 60 }), { version });
  return html`<${Card} title="Accuracy against labels">
    <${Await} for=${curve}>
      ${(/** @type {Api["AccuracyCurve"]} */ { points }) =>
        points.length
          ? html`<${Curve} points=${points} />`
          : html`<${Empty} title="No model has been measured">
              While an audit is open, every new model adds a point here. Start one early to see
              whether more labels still help.
            <//>`}
    <//>
  <//>`;
}

/** @param {{points: Point[]}} props */
function Curve({ points }) {
  const series = SERIES.map((each) => ({
    ...each,
    estimates: points
      .filter(({ round }) => (round !== null) === each.isRound)
      .map(({ labels, accuracy, round_number }) => ({
        x: labels,
        rate: accuracy,
        title: `${modelName(round_number)}, ${counted(labels, "label")}: ${rateText(accuracy)}`,
      })),
  })).filter(({ estimates }) => estimates.length);
  const [labels, lows] = [
    points.map((each) => each.labels),
    points.map((each) => each.accuracy.low),
  ];
  return html`
    <p class="muted">
      Each dot is a model, and its bar the likely range. Once the dots level off, more labels buy
      little.
    </p>
    <${Chart}
      label="Audited accuracy against the labels learned from"
      x=${countAxis("Labels learned from", labels)}
      y=${shareAxis("Accuracy", lows)}
      legend=${series.map(({ name, colour }) => html`<${Key} colour=${colour}>${name}<//>`)}
      figures=${{ items: points, columns: COLUMNS, numeric: ["Labels"] }}
    >
      ${(/** @type {Scale} */ x, /** @type {Scale} */ y) =>
        series.map(
          ({ estimates, colour }) =>
            html`<${Estimates} of=${estimates} x=${x} y=${y} colour=${colour} />`,
        )}
    <//>`;
}
