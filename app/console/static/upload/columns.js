import { useState } from "preact/hooks";
import { entered, Field, Select } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Name } from "../kit/text.js";
import { CONTENTS } from "./files.js";
import { columnsOf, isOpen, ROLES, reported } from "./roles.js";

/** @typedef {{draft: import("./draft.js").Draft, report: Api["Report"]}} Props */

// No column has either name: theirs are never empty, and hold no spaces.
const [NONE, UNSETTLED] = ["", " "];

/** @param {Props} props */
export function Columns({ draft, report }) {
  const fields = CONTENTS.filter(([field]) => columnsOf(report, field).size);
  const preset = report.files.find((file) => file.preset)?.preset;
  const kept = [...new Set(report.files.flatMap((file) => file.metadata))];
  const choices = (/** @type {typeof ROLES} */ roles) =>
    roles.map(
      (role) => html`<${Choice} key=${role.name} draft=${draft} report=${report} role=${role} />`,
    );
  const rare = ROLES.filter((role) => role.rare && columnsOf(report, role.field).size);
  const needsLook =
    rare.some((role) => reported(report, role, "columns").length) ||
    report.problems.some((problem) => /`(sheet|encoding)`/.test(problem));
  const [isUnfolded, setUnfolded] = useState(false);
  if (needsLook && !isUnfolded) setUnfolded(true);

  /** @param {"sheet" | "encoding"} name @param {string} label @param {string} hint */
  const option = (name, label, hint) => html`<${Field} label=${label} hint=${hint}>
    <input
      value=${draft.options[name] ?? ""}
      onInput=${(/** @type {Event} */ event) => draft.setOptions({ [name]: entered(event) })}
    />
  <//>`;
  return html`<${Card} title="Columns">
    ${preset && html`<p>Recognised as a ${preset} export, and its columns are set for that.</p>`}
    ${fields.map(
      ([field, title]) => html`<div class="stack" key=${field}>
        ${fields.length > 1 && html`<h3>${title}</h3>`}
        <div class="fields">
          ${choices(ROLES.filter((role) => role.field === field && !role.rare))}
        </div>
      </div>`,
    )}
    <details open=${isUnfolded}>
      <summary>More columns and options</summary>
      <div class="fields">
        ${choices(rare)}
        ${option("sheet", "Sheet", "Of a workbook that has several.")}
        ${option("encoding", "Encoding", "If letters look wrong, such as cp1251.")}
      </div>
    </details>
    ${
      kept.length > 0 &&
      html`<p class="muted">
        ${"Shown beside each post, but never to the model: "}
        ${kept.map((name, at) => html`${at > 0 && ", "}<${Name} of=${name} />`)}
      </p>`
    }
  <//>`;
}

/** @param {Props & {role: import("./roles.js").Role}} props */
function Choice({ draft, report, role }) {
  const { name, title } = role;
  const columns = draft.choices.get(name) ?? reported(report, role, "columns");
  const isUnsettled = !draft.choices.has(name) && isOpen(report, role);
  const isGuess = draft.guessed.has(name) && !draft.chosen.has(name);
  const likely = reported(report, role, isUnsettled ? "candidates" : "suggestions");
  const all = [...new Set([...likely, ...columnsOf(report, role.field).keys(), ...columns])];

  /** @param {string} value @param {number} at */
  function select(value, at) {
    const none = at > 0 ? (value ? "Leave out" : "Add a column…") : (role.none ?? "None");
    const options = [
      ...(value === UNSETTLED ? [[UNSETTLED, "Choose a column…"]] : []),
      ...(at > 0 || role.none || !role.needed ? [[NONE, none]] : []),
      ...all.map((column) => [column, column]),
    ];
    /** @param {string} column */
    const onChange = (column) =>
      draft.choose(
        name,
        columns.toSpliced(at, 1, column).filter((each) => each.trim()),
      );
    const label = at ? `${title}, column ${at + 1}` : title;
    return html`<${Select} aria-label=${label} ...${{ options, value, onChange }} />`;
  }
  const values = isUnsettled
    ? [UNSETTLED]
    : [...columns, ...(role.several || !columns.length ? [NONE] : [])];

  let hint = /** @type {Children} */ (role.hint);
  if (isUnsettled)
    hint = likely.length ? `Please choose: ${likely.join(" or ")}?` : "Please choose.";
  else if (isGuess && name === "text") hint = "Suggested. The first row must name the columns.";
  else if (isGuess)
    hint = columns.length ? "Suggested: please check." : "No column of ids was found.";
  else if (likely.length && !draft.chosen.has(name)) hint = `Perhaps ${likely.join(" or ")}?`;
  return html`<div class="upload-choice ${isUnsettled ? "unsettled" : isGuess ? "guessed" : ""}">
    <${Field} label=${title} hint=${hint}>${values.map(select)}<//>
  </div>`;
}
