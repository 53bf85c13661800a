/**
 * A part that a column can play. `name` is the form's field, and `field` that of its file.
 * @typedef {{name: string, field: string, title: string, hint?: string, none?: string,
 *   needed?: boolean, several?: boolean, joins?: boolean, rare?: boolean}} Role
 * @typedef {Map<string, string[]>} Choices by role
 */

const JOINS = { field: "nodes", joins: true };
const RARE = { ...JOINS, rare: true };

/** @type {Role[]} */
export const ROLES = [
  { name: "text", field: "nodes", title: "Text", needed: true, several: true },
  { name: "id", field: "nodes", title: "Post id", needed: true, none: "None: make ids for me" },
  { name: "label", field: "nodes", title: "Label", hint: "Answers that you already have." },
  { ...JOINS, name: "parent", title: "Replies to", hint: "The id of another post." },
  { ...JOINS, name: "author", title: "Author", hint: "Links one person's posts." },
  { name: "created_at", field: "nodes", title: "Time", hint: "Such as 2026-03-01 10:00." },
  { ...RARE, name: "thread", title: "Thread", hint: "Links one thread's posts." },
  { ...RARE, name: "url", title: "Web addresses", hint: "Can be the text's column." },
  { ...RARE, name: "hashtag", title: "Hashtags", hint: "Can be the text's column." },
  { ...RARE, name: "mention", title: "Mentions", hint: "Can be the text's column." },
  {
    name: "features",
    field: "nodes",
    title: "Also learn from",
    hint: "Numbers or categories, such as an account's age.",
    several: true,
    rare: true,
  },
  { name: "source", field: "edges", title: "From post", needed: true },
  { name: "target", field: "edges", title: "To post", needed: true },
  { name: "weight", field: "edges", title: "Strength" },
  { name: "kind", field: "edges", title: "Kind of link" },
  { name: "engagements_user", field: "engagements", title: "Person", needed: true },
  { name: "engagements_post", field: "engagements", title: "Post engaged with", needed: true },
  { name: "labels_id", field: "labels", title: "Labelled post", needed: true },
  { name: "labels_label", field: "labels", title: "Its label", needed: true },
];

/** @param {Api["Report"]} report @param {string} field */
const filesOf = (report, field) => report.files.filter((file) => file.field === field);

/** Each column, with its first cells. @param {Api["Report"]} report @param {string} field */
export const columnsOf = (report, field) =>
  new Map(filesOf(report, field).flatMap((file) => Object.entries(file.samples)));

/**
 * @param {Api["Report"]} report
 * @param {Role} role
 * @param {"columns" | "candidates" | "suggestions"} part
 */
export const reported = (report, { name, field }, part) => [
  ...new Set(filesOf(report, field).flatMap((file) => file[part][name] ?? [])),
];

/** Whether only the user can say which column it is. @param {Api["Report"]} report @param {Role} role */
export const isOpen = (report, role) =>
  reported(report, role, "candidates").length > 0 ||
  (!!role.needed && !reported(report, role, "columns").length);

/** @param {Map<string, string[]>} columns */
function wordiest(columns) {
  const words = (/** @type {string[]} */ cells) => cells.join("").replace(/[^\p{L}]/gu, "").length;
  const ranked = [...columns].filter(([, cells]) => words(cells));
  return ranked
    .sort(([, one], [, other]) => words(other) - words(one))
    .slice(0, 1)
    .map(([name]) => name);
}

/**
 * What to preselect next. Labels and times are only offered, since a wrong guess would do harm.
 * @param {Api["Report"]} report
 * @param {Choices} choices
 * @param {boolean} isNew a stored graph's links were settled when it was made
 * @returns {Choices}
 */
export function guesses(report, choices, isNew) {
  const [[text, id, , parent], columns] = [ROLES, columnsOf(report, "nodes")];
  const isMissing = (/** @type {Role} */ role) =>
    !choices.has(role.name) && isOpen(report, role) && !reported(report, role, "candidates").length;
  // Replies show that some column holds ids. Without ids, another row may prove to be the header.
  if (columns.size && isMissing(id) && !reported(report, parent, "suggestions").length) {
    return new Map([["id", []]]);
  }
  // A name of many words may be the first post of a file without a header, which would be lost.
  const prose = wordiest(columns).filter((name) => name.split("_").length < 3);
  if (isMissing(text) && prose.length) return new Map([["text", prose]]);
  return new Map(
    ROLES.filter((role) => isNew && role.joins && !choices.has(role.name)).flatMap((role) => {
      const [likely] = reported(report, role, "suggestions");
      return likely === undefined ? [] : [[role.name, [likely]]];
    }),
  );
}

/** As the form's fields. @param {Choices} choices @returns {[string, string][]} */
export const fieldsOf = (choices) =>
  ROLES.flatMap(({ name, several, joins }) => {
    const columns = choices.get(name);
    if (!columns) return [];
    return [[name, several || joins ? JSON.stringify(columns) : (columns[0] ?? "[]")]];
  });

/** The server speaks of a form's fields, which have titles here. @param {string} problem */
export function inOwnWords(problem) {
  const title = (/** @type {string} */ name) =>
    `“${ROLES.find((role) => role.name === name)?.title ?? name[0].toUpperCase() + name.slice(1)}”`;
  return problem
    .replace(/in (?:the form field )?`(\w+)`/g, (_, name) => `under ${title(name)}`)
    .replace(/(?:the form field )?`(\w+)`/g, (_, name) => title(name))
    .replace(/\b(each|one|a|no) node\b/g, "$1 post")
    .replace(/ to \[\]/g, " to None");
}
