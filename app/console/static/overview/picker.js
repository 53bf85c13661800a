import { useState } from "preact/hooks";
import { entered, Field } from "../kit/controls.js";
import { count, counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Empty } from "../kit/states.js";
import { CoveredLink } from "./assurance.js";
import { Chart, countAxis, Estimates, Key, shareAxis } from "./chart.js";
import { leastConfidence, rateText } from "./words.js";

/** @type {Record<string, (point: Api["PrecisionPoint"]) => Children>} */
const COLUMNS = {
  "Confidence from": (point) => leastConfidence(point.confidence),
  Posts: (point) => count(point.covered),
  Precision: (point) => rateText(point.precision),
};

/**
 * @param {{graph: Graph, name: string, curve: Api["PrecisionCurve"], target: number,
 *   assured?: Api["ThresholdState"]}} props
 */
export function Picker({ graph, name, curve, target, assured }) {
  const points = curve.points.filter(({ precision }) => precision.estimate !== null);
  const [place, setPlace] = useState(/** @type {number | null} */ (null));
  if (!points.length) {
    return html`<${Empty} title="No audit answer is about this class">
      The model predicts it for none of the answered posts. A larger audit, or one that looks mostly
      at this class, will show more.
    <//>`;
  }
  // An assured threshold belongs to the audited model alone.
  const mark = points.find((point) => curve.audited && point.confidence === assured?.confidence);
  const at = Math.min(
    place ?? (mark ? points.indexOf(mark) : points.length >> 1),
    points.length - 1,
  );
  const [chosen, all] = [points[at], points[points.length - 1].covered];
  const estimates = points.map(({ covered, precision, confidence }) => ({
    x: covered,
    rate: precision,
    title: `From ${leastConfidence(confidence)}: ${rateText(precision)}`,
  }));
  const handled = `${count(chosen.covered)} of ${counted(all, "unlabelled post")} of this class`;
  const estimate = `an estimated precision of ${rateText(chosen.precision)}`;
  const link = html`<${CoveredLink} graph=${graph} name=${name} from=${chosen.confidence} />`;
  const outcome = `${handled} would be handled, with ${estimate}.`;
  return html`
    <${Chart}
      label="Estimated precision against the posts handled automatically"
      x=${countAxis("Posts handled automatically, the surest first", [all])}
      y=${shareAxis("Precision", [target, ...points.map(({ precision }) => precision.low)])}
      legend=${html`
        <${Key} colour="var(--accent)">Estimate, with its likely range<//>
        ${mark && html`<${Key} colour="var(--good)">Assured<//>`}
        <span>Dashed: the precision needed</span>`}
      figures=${{ items: points, columns: COLUMNS, numeric: ["Posts"] }}
    >
      ${(/** @type {Scale} */ x, /** @type {Scale} */ y) => html`
        ${
          mark &&
          html`<rect
            class="assured"
            x=${x(0)}
            width=${x(mark.covered) - x(0)}
            y=${y(1)}
            height=${y(target) - y(1)}
          />`
        }
        <line class="guide" x1=${x(0)} x2=${x(all)} y1=${y(target)} y2=${y(target)} />
        <${Estimates} of=${estimates} x=${x} y=${y} />
        <circle
          class="chosen"
          cx=${x(chosen.covered)}
          cy=${y(chosen.precision.estimate ?? 0)}
          r="8"
        />`}
    <//>
    <${Field} label="Try a threshold: confidence from ${leastConfidence(chosen.confidence)}">
      <input
        type="range"
        max=${points.length - 1}
        value=${at}
        aria-valuetext=${outcome}
        onInput=${(/** @type {Event} */ event) => setPlace(Number(entered(event)))}
      />
    <//>
    <p>
      ${outcome} ${curve.served && link}
    </p>
    <p class="muted">
      This is no promise, as the best-looking point is often a lucky one. Act on the assured
      threshold.
    </p>`;
}
