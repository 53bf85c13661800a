import { graphUrl, screenLink } from "../kit/address.js";
import { hasStatus } from "../kit/api.js";
import { useKeptFocus } from "../kit/focus.js";
import { html } from "../kit/html.js";
import { Tabs } from "../kit/layout.js";
import { useGet, versionOf } from "../kit/loading.js";
import { Await, Notice } from "../kit/states.js";
import { AccuracyCurve } from "./accuracy-curve.js";
import { Activity } from "./activity.js";
import { Advice } from "./advice.js";
import { Automation } from "./automation.js";
import { Calibration } from "./calibration.js";
import { Classes } from "./classes.js";
import { Confusion } from "./confusion.js";
import { Headline } from "./headline.js";
import { Rounds } from "./rounds.js";
import { isPending, isServing } from "./words.js";

/** @param {ScreenProps} props */
export function Overview(props) {
  const { graph } = props;
  const isLink = graph.config.task === "link";
  const state = JSON.stringify([versionOf(graph), graph.pinned, graph.jobs.length]);
  // One round runs and one waits at most.
  /** @type {Loaded<Page<Api["RoundState"]>>} */
  const latest = useGet(graphUrl(graph, "/rounds", { order: "newest", limit: 2 }), {
    version: state,
    every: ({ items }) => (items.some(isPending) ? 1 : 0),
  });
  /** @type {Loaded<Api["AuditState"]>} */
  const audit = useGet(isLink ? null : graphUrl(graph, "/audit"), { version: state });
  if (!latest.data) return html`<${Await} for=${latest} />`;
  if (!isLink && !audit.data && !hasStatus(audit.error, 404))
    return html`<${Await} for=${audit} />`;

  const rounds = latest.data.items;
  // A round that is not served changes nothing in the graph's state.
  const version = JSON.stringify([state, rounds.map(({ id, status }) => [id, status])]);
  return html`<${Page} ...${props} audit=${audit.data} latest=${rounds} version=${version} />`;
}

/** @param {Omit<Shown, "rates"> & {latest: Api["RoundState"][]}} props */
function Page(props) {
  const { graph, route, audit, version } = props;
  const isLink = graph.config.task === "link";
  const canMeasure = audit && (isServing(graph) || !audit.open);
  const loaded = useGet(canMeasure ? graphUrl(graph, "/error-rates") : null, { version });
  const shown = { ...props, rates: loaded };

  const views = isLink || !isServing(graph) ? { Rounds } : { Quality, Automation, Rounds };
  const entries = Object.entries(views);
  const [current, View] =
    entries.find(([name]) => name.toLowerCase() === route.query.view) ?? entries[0];
  const links = entries.map(([name]) => ({
    name,
    href: screenLink(graph, "overview", { view: name.toLowerCase() }),
    current: name === current,
  }));
  return html`<div class="overview stack" ref=${useKeptFocus()}>
    <div class="overview-summary">
      ${!isLink && html`<${Headline} ...${shown} />`}
      <${Activity} ...${shown} />
      <${Advice} ...${shown} />
    </div>
    ${links.length > 1 && html`<${Tabs} label="Overview" links=${links} />`}
    ${
      View !== Rounds &&
      loaded.data?.served === false &&
      html`<${Notice}>
        The audit is closed, so its detailed figures below are about the model that it began with.
        Today's may be better or worse.
      <//>`
    }
    <div class="overview-details"><${View} ...${shown} /></div>
  </div>`;
}

/** @param {Shown} props */
function Quality(props) {
  const isMeasured = !!props.rates.data?.labels;
  return html`
    <${AccuracyCurve} ...${props} />
    ${isMeasured && html`<${Calibration} ...${props} />`}
    <${Classes} ...${props} />
    ${isMeasured && html`<${Confusion} ...${props} />`}`;
}
