import { count, counted, moment } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { blurring } from "../kit/preferences.js";
import { Notice } from "../kit/states.js";
import { useStore } from "../kit/store.js";
import { Facts, Name, Post } from "../kit/text.js";
import { inOwnWords } from "./roles.js";

const SAMPLED_COLUMNS = 30;

const sum = (/** @type {number[]} */ values) => values.reduce((total, each) => total + each, 0);

/** @param {{report: Api["Report"]}} props */
export const Problems = ({ report: { problems, problem_count: total } }) =>
  total > 0 &&
  html`<${Notice} tone="error"><div class="stack">
    <p>
      <strong>${counted(total, "problem")} to settle first.</strong>
      ${" Change the columns below, or mend the file and choose it again."}
    </p>
    <ul class="upload-problems" tabindex="0" aria-label="Problems">
      ${problems.map((problem) => html`<li><${Post} text=${inOwnWords(problem)} limit=${600} /></li>`)}
      ${total > problems.length && html`<li>And ${count(total - problems.length)} more.</li>`}
    </ul>
  </div><//>`;

/** @param {Api["Report"]} report */
function remarks(report) {
  const isolated = report.isolated_nodes < report.nodes ? report.isolated_nodes : 0;
  /** @type {[number, string, string][]} */
  const all = [
    [report.duplicate_rows, "repeated row", "left out"],
    [report.empty_texts, "post", "without text"],
    [report.duplicate_texts, "post", "with the same text as another"],
    [isolated, "post", "linked to no other"],
    [report.outside_parents, "post", "in reply to an absent one"],
    [report.outside_engagements, "engagement", "with an absent post left out"],
    [report.tied_labels, "tied label", "left out"],
  ];
  for (const [kind, { groups }] of Object.entries(report.groups)) {
    all.push([groups, "group", `of posts, by ${kind}`]);
  }
  return all.filter(([size]) => size).map(([size, noun, rest]) => `${counted(size, noun)} ${rest}`);
}

/** To choose columns by, while no post can be read. @param {{report: Api["Report"]}} props */
export function Samples({ report }) {
  const columns = report.files.flatMap((file) => Object.entries(file.samples));
  return (
    columns.length > 0 &&
    html`<${Card} title="What the columns hold">
      ${columns.slice(0, SAMPLED_COLUMNS).map(
        ([name, cells]) => html`<div class="upload-post">
          <h3><${Name} of=${name} /></h3>
          <${Post} text=${cells.slice(0, 2).join("\n")} />
        </div>`,
      )}
    <//>`
  );
}

/** @param {{report: Api["Report"], isNew: boolean}} props */
export function Findings({ report, isNew }) {
  const [links, labels] = [report.edges, report.classes].map((by) => sum(Object.values(by)));
  const totals = [counted(report.nodes, "post"), counted(links, "link"), counted(labels, "label")];
  return html`<${Card} title=${report.problem_count ? "What could be read" : "What was found"}>
    <p class="upload-totals">${totals.join(" · ")}</p>
    <div class="muted">${remarks(report).map((remark) => html`<p>${remark}</p>`)}</div>
    ${
      isNew &&
      report.nodes > 0 &&
      report.isolated_nodes === report.nodes &&
      html`<p class="muted">Nothing links these posts, so the model will go by their texts.</p>`
    }
    ${report.preview.length > 0 && html`<h3>The first posts, as they will be read</h3>`}
    ${report.preview.map((post) => html`<${Preview} post=${post} />`)}
  <//>`;
}

/** @param {{post: Api["NodePreview"]}} props */
function Preview({ post }) {
  const joins = [
    ...Object.entries(post.parents).map(([kind, ids]) => [`${kind} to`, ids.join(", ")]),
    ...Object.entries(post.groups).map(([kind, names]) => [kind, names.join(", ")]),
  ];
  const time = post.created_at && moment(post.created_at);
  const facts = { id: post.id, label: post.label, time, ...Object.fromEntries(joins) };
  return html`<div class="upload-post">
    <${Post} text=${post.text} limit=${200} />
    <${Facts} of=${facts} blurred=${useStore(blurring)} />
  </div>`;
}
