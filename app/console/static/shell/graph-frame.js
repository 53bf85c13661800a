import { Explore } from "../explore/explore.js";
import { graphUrl, screenLink } from "../kit/address.js";
import { write } from "../kit/api.js";
import { Action, Select } from "../kit/controls.js";
import { count, counted } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Tabs } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { go } from "../kit/router.js";
import { may } from "../kit/session.js";
import { Await, Empty, JobProgress, Notice } from "../kit/states.js";
import { Name } from "../kit/text.js";
import { Overview } from "../overview/overview.js";
import { Review } from "../review/review.js";
import { Settings } from "../settings/settings.js";
import { Team } from "../team/team.js";

/** @type {{name: string, role: Api["Role"], view: (props: ScreenProps) => Children, task?: string}[]} */
const SCREENS = [
  { name: "Review", role: "reviewer", view: Review, task: "node" },
  { name: "Overview", role: "viewer", view: Overview },
  { name: "Explore", role: "viewer", view: Explore },
  { name: "Team", role: "reviewer", view: Team, task: "node" },
  { name: "Settings", role: "operator", view: Settings },
];

/** What all of a graph's screens share. @param {{me: Api["Caller"], route: Route}} props */
export function GraphFrame({ me, route }) {
  const named = { id: route.path[1], question: route.query.question ?? "default" };
  /** @type {Loaded<Graph>} */
  const loaded = useGet(graphUrl(named), { every: (graph) => (graph.busy ? 1 : 4) });
  const graph = loaded.data;
  if (!graph) return html`<${Await} for=${loaded} />`;

  const screens = SCREENS.filter(
    ({ role, task }) => may(me, role) && (!task || task === graph.config.task),
  );
  const wanted = route.path[2] ?? screens[0].name.toLowerCase();
  const screen = screens.find(({ name }) => name.toLowerCase() === wanted);
  const disputed = may(me, "operator") ? graph.counts.disputed : 0;
  const links = screens.map(({ name }) => ({
    name: name === "Team" && disputed ? `Team (${disputed})` : name,
    href: screenLink(graph, name.toLowerCase(), {
      part: name === "Team" && disputed ? "disputed" : null,
    }),
    current: name === screen?.name,
  }));
  document.title = `${screen?.name ?? "Not found"} · ${graph.name} · SIT-Graph`;
  return html`
    <div class="graph-bar row spread">
      <div class="row">
        <h1><${Name} of=${graph.name} /></h1>
        <${QuestionChoice} graph=${graph} />
        <${Tabs} label="Graph" links=${links} />
      </div>
      <${Activity} graph=${graph} />
    </div>
    ${loaded.error && html`<${Notice} tone="warning">${loaded.error.message} Trying again…<//>`}
    ${graph.error && html`<${JobFailure} graph=${graph} me=${me} />`}
    ${
      screen
        ? html`<${screen.view} key=${graph.question} graph=${graph} me=${me} route=${route} />`
        : html`<${Empty} title="There is no such page for your role">Choose one above.<//>`
    }`;
}

/** @param {{graph: Graph}} props */
const QuestionChoice = ({ graph }) =>
  graph.questions.length > 1 &&
  html`<${Select}
    aria-label="Question"
    value=${graph.question}
    options=${graph.questions.map((name) => [name, name])}
    onChange=${(/** @type {string} */ question) => go(screenLink({ ...graph, question }, ""))}
  />`;

/** @param {{graph: Graph}} props */
function Activity({ graph: { jobs, counts } }) {
  const job = jobs.find(({ kind }) => kind === "round") ?? jobs[0];
  return html`<div class="row">
    ${job && html`<${JobProgress} job=${job} brief />`}
    <small class="muted">
      ${counted(counts.labels, "label")} · ${count(counts.predictions)} of ${count(counts.nodes)} predicted
    </small>
  </div>`;
}

/** @param {{graph: Graph, me: Api["Caller"]}} props */
function JobFailure({ graph, me }) {
  const retry = () =>
    write("POST", graphUrl(graph, graph.counts.predictions ? "/rounds" : "/queue"));
  const remedy = graph.counts.nodes
    ? html`<${Action} class="quiet" onClick=${retry}>Try again<//>`
    : html`Delete this graph in <a href=${screenLink(graph, "settings")}>Settings</a>, and upload
      the mended file.`;
  return html`<${Notice} tone="error">
    The latest job failed. ${graph.error} ${may(me, "operator") ? remedy : "An operator can try it again."}
  <//>`;
}
