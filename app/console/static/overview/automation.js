import { graphUrl } from "../kit/address.js";
import { Field, Select } from "../kit/controls.js";
import { percent } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { go, linkWith } from "../kit/router.js";
import { Await, Empty } from "../kit/states.js";
import { Assurance } from "./assurance.js";
import { Picker } from "./picker.js";

const PRECISIONS = ["0.7", "0.8", "0.9", "0.95", "0.98", "0.99"];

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
  const empty = html`<${Empty} title="Nothing to estimate from">
    The curve appears once an audit has answers.
  <//>`;
  return html`
    <div class="row wide overview-choices">
      <${Field} label="Act automatically on">
        <${Select}
          options=${graph.classes.map((each) => [each, each])}
          value=${name}
          onChange=${choose("class")}
        />
      <//>
      <${Field} label="Precision needed">
        <${Select}
          options=${PRECISIONS.map((each) => [each, `${percent(+each)} right`])}
          value=${precision}
          onChange=${choose("precision")}
        />
      <//>
    </div>
    <${Card} title="Estimate: precision against how much is handled">
      ${
        isMeasured || rates.loading
          ? html`<${Await} for=${curve}>
              ${(/** @type {Api["PrecisionCurve"]} */ data) =>
                html`<${Picker}
                  key=${name}
                  graph=${graph}
                  name=${name}
                  curve=${data}
                  target=${+precision}
                  assured=${assured.data}
                />`}
            <//>`
          : empty
      }
    <//>
    <${Card} title="Assured threshold">
      <${Await} for=${assured}>
        ${(/** @type {Api["ThresholdState"]} */ data) => html`<${Assurance}
          ...${props}
          threshold=${data}
        />`}
      <//>
    <//>`;
}
