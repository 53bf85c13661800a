import { duration, percent } from "./format.js";
import { html } from "./html.js";

/** @param {{tone?: "info" | "good" | "warning" | "error", children: Children}} props */
export const Notice = ({ tone = "info", children }) =>
  html`<div class="notice ${tone}" role=${tone === "error" ? "alert" : "status"}>${children}</div>`;

/** @param {{error?: Error}} props */
export const Failure = ({ error }) => error && html`<${Notice} tone="error">${error.message}<//>`;

/** `children` say what happens next. @param {{title: string, children: Children}} props */
export const Empty = ({ title, children }) =>
  html`<div class="empty"><strong>${title}</strong><div>${children}</div></div>`;

/**
 * Shows what has been loaded, through the function that is its child.
 * @template Data
 * @param {{for: Loaded<Data>, children: (data: Data) => Children}} props
 */
export function Await({ for: { data, error, reload }, children }) {
  const failure =
    error &&
    html`<${Notice} tone="error">
      ${error.message} <button type="button" class="quiet" onClick=${reload}>Try again</button>
    <//>`;
  if (data === undefined) return failure ?? html`<p class="muted loading">Loading…</p>`;
  return html`${failure}${children(data)}`;
}

/** @type {Record<string, string>} */
const WORK = {
  load: "Loading the files",
  arrivals: "Scoring new posts",
  queue: "Choosing what to label",
  quick: "Making predictions",
  round: "Training a round",
};

/** `brief` keeps it to a line. @param {{job: Api["PendingJob"], brief?: boolean}} props */
export function JobProgress({ job, brief }) {
  const name = WORK[job.kind] ?? job.kind;
  const left = job.seconds_left === null ? "" : `, ${duration(job.seconds_left)} left`;
  const state = job.phase ? `${job.phase}, ${percent(job.progress)}${left}` : "about to start";
  const waiting = job.waiting_for && brief ? "waiting for a worker" : job.waiting_for;
  return html`<div class="job">
    <span>${name}: <span class="muted">${waiting || state}</span></span>
    <progress aria-label=${name} value=${job.progress} />
  </div>`;
}
