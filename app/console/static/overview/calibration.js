import { graphUrl, screenLink } from "../kit/address.js";
import { count, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { Await } from "../kit/states.js";
import { Chart, Estimates, shareAxis } from "./chart.js";
import { rateText } from "./words.js";

/** @typedef {Api["ConfidenceBand"]} Band */

/** @param {Band} band */
const nameOf = (band) => `${percent(band.min_confidence)} to ${percent(band.max_confidence)}`;

/** @param {Shown} props */
export function Calibration({ graph, version }) {
  const loaded = useGet(graphUrl(graph, "/audit/calibration"), { version });
  return html`<${Card} title="Can its confidence be trusted?">
    <p class="muted">
      Dots on the dashed line mean that it can. Below it the model is too sure, and above it too
      modest. A long bar means too few answers to tell.
    </p>
    <${Await} for=${loaded}>
      ${(/** @type {Api["Calibration"]} */ data) => html`<${Bands} graph=${graph} ...${data} />`}
    <//>
  <//>`;
}

/** @param {{graph: Graph} & Api["Calibration"]} props */
function Bands({ graph, bands, served }) {
  const estimates = bands.map((band) => ({
    x: band.confidence,
    rate: band.accuracy,
    title: `${nameOf(band)} sure: right in ${rateText(band.accuracy)}`,
  }));
  /** @type {Record<string, (band: Band) => Children>} */
  const columns = {
    Confidence: nameOf,
    Posts: (band) => count(band.predictions),
    Right: (band) => rateText(band.accuracy),
  };
  if (served) {
    columns.Explore = ({ min_confidence, max_confidence }) => {
      const query = { source: "unlabelled", min_confidence, max_confidence };
      return html`<a href=${screenLink(graph, "explore", query)}>The unlabelled ones</a>`;
    };
  }
  return html`<${Chart}
    label="How often predictions are right at each confidence"
    x=${shareAxis("How sure it was", [0])}
    y=${shareAxis("How often it was right", [0])}
    figures=${{ items: bands, columns, numeric: ["Posts"] }}
  >
    ${(/** @type {Scale} */ x, /** @type {Scale} */ y) => html`
      <line class="guide" x1=${x(0)} y1=${y(0)} x2=${x(1)} y2=${y(1)} />
      <${Estimates} of=${estimates} x=${x} y=${y} />`}
  <//>`;
}
