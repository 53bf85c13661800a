import { useState } from "preact/hooks";
import { graphUrl } from "../kit/address.js";
import { entered, Field, Select } from "../kit/controls.js";
import { count, counted, percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { go, linkWith } from "../kit/router.js";
import { Await, Empty } from "../kit/states.js";
import { Assurance, CoveredLink } from "./assurance.js";
import { Chart, countAxis, Estimates, Key, shareAxis } from "./chart.js";
import { leastConfidence, rateText } from "./words.js";

const PRECISIONS = ["0.7", "0.8", "0.9", "0.95", "0.98", "0.99"];

/** @type {Record<string, (point: Api["PrecisionPoint"]) => Children>} */
const COLUMNS = {
  "Confidence from": (point) => leastConfidence(point.confidence),
  Posts: (point) => count(point.covered),
  Precision: (point) => rateText(point.precision),
};

/** @param {Shown} props */
export function Automation(props) {
  const { graph, route, audit, rates, version } = props;
  const name =
    [route.query.class, audit?.focus].find((each) => each && graph.classes.includes(each)) ??
    graph.classes[0];
  const precision = PRECISIONS.find((each) => each === route.query.precision) ?? "0.95";
  /** @param {string} key */
  const choose = (key) => (/** @type {string} */ value) =>
    go(linkWith({ [key]: value }), { replace: true });

  const isMeasured = !!rates.data?.labels;
  const curveUrl = graphUrl(graph, "/audit/precision-curve", { class: name });
  const curve = useGet(isMeasured ? curveUrl : null, { version });
  /** @type {Loaded<Api["ThresholdState"]>} */
  const assured = useGet(graphUrl(graph, "/thresholds", { class: name, precision }), { version });
  const empty = html`<${Empty} title="Nothing to estimate from">The curve appears once an audit has answers.<//>`;
  return html`
    <div class="row wide overview-choices">
      <${Field} label="Act automatically on">
        <${Select} options=${graph.classes.map((each) => [each, each])} value=${name} onChange=${choose("class")} />
      <//>
      <${Field} label="Precision needed">
        <${Select} options=${PRECISIONS.map((each) => [each, `${percent(+each)} right`])} value=${precision} onChange=${choose("precision")} />
      <//>
    </div>
    <${Card} title="Estimate: precision against how much is handled">
      ${
        isMeasured || rates.loading
          ? html`<${Await} for=${curve}>
              ${(/** @type {Api["PrecisionCurve"]} */ data) =>
                html`<${Picker} key=${name} graph=${graph} name=${name} curve=${data} target=${+precision} assured=${assured.data} />`}
            <//>`
          : empty
      }
    <//>
    <${Card} title="Assured threshold">
      <${Await} for=${assured}>
        ${(/** @type {Api["ThresholdState"]} */ data) => html`<${Assurance} ...${props} threshold=${data} />`}
      <//>
    <//>`;
}

/**
 * @param {{graph: Graph, name: string, curve: Api["PrecisionCurve"], target: number,
 *   assured?: Api["ThresholdState"]}} props
 */
function Picker({ graph, name, curve, target, assured }) {
  const points = curve.points.filter(({ precision }) => precision.estimate !== null);
  const [place, setPlace] = useState(/** @type {number | null} */ (null));
  if (!points.length) {
    return html`<${Empty} title="No audit answer is about this class">
      The model predicts it for none of the answered posts. A larger audit, or one that looks mostly at this class, will show more.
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
  const outcome = `${count(chosen.covered)} of ${counted(all, "unlabelled post")} of this class would be handled, with an estimated precision of ${rateText(chosen.precision)}.`;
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
        ${mark && html`<rect class="assured" x=${x(0)} width=${x(mark.covered) - x(0)} y=${y(1)} height=${y(target) - y(1)} />`}
        <line class="guide" x1=${x(0)} x2=${x(all)} y1=${y(target)} y2=${y(target)} />
        <${Estimates} of=${estimates} x=${x} y=${y} />
        <circle class="chosen" cx=${x(chosen.covered)} cy=${y(chosen.precision.estimate ?? 0)} r="8" />`}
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
    <p>${outcome} ${curve.served && html`<${CoveredLink} graph=${graph} name=${name} from=${chosen.confidence} />`}</p>
    <p class="muted">This is no promise, as the best-looking point is often a lucky one. Act on the assured threshold.</p>`;
}
