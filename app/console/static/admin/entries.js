import { count, moment } from "../kit/format.js";

/** The audit log's actions, in words. */
export const ACTIONS = new Map(
  Object.entries({
    submit_labels: "Gave labels",
    withdraw_labels: "Withdrew labels",
    confirm_labels: "Confirmed labels",
    cast_vote: "Answered in review",
    withdraw_vote: "Took back an answer",
    create_graph: "Uploaded a graph",
    upsert_nodes: "Added or changed posts",
    update_graph: "Changed a graph's settings",
    change_classes: "Changed the classes",
    describe_classes: "Described the classes",
    add_question: "Added a question",
    delete_question: "Deleted a question",
    serve_predictions: "Served new predictions",
    request_rounds: "Started training",
    refresh_queue: "Rebuilt the queue",
    promote_round: "Promoted a round",
    cancel_round: "Cancelled a round",
    pin_predictions: "Pinned predictions",
    release_pin: "Released the pin",
    start_audit: "Started an audit",
    extend_audit: "Extended an audit",
    close_audit: "Closed an audit",
    delete_nodes_and_edges: "Deleted posts or links",
    erase: "Erased posts or people",
    erase_expired: "Erased posts past retention",
    delete_graph: "Deleted a graph",
    sign_in: "Signed in by link",
    create_token: "Created a token",
    revoke_token: "Revoked a token",
    create_webhook: "Added a webhook",
    delete_webhook: "Deleted a webhook",
    restore: "Restored a backup",
  }),
);
const WORDS = new Map(Object.entries({ nodes: "posts", node: "post", edges: "links" }));
const TIMES = ["expires_at", "before"];
const LISTED = 3;

/** @param {string} name */
const spaced = (name) => WORDS.get(name) ?? name.replaceAll("_", " ");

/** @param {string} action */
export const actionName = (action) =>
  ACTIONS.get(action) ?? spaced(action).replace(/^./, (first) => first.toUpperCase());

/** @param {any} value @returns {string} */
function inWords(value) {
  if (value === null) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return Number.isInteger(value) ? count(value) : `${value}`;
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  return Object.entries(value)
    .map(([name, each]) => `${name} → ${inWords(each)}`)
    .join(", ");
}

/** One of a list, such as a label. @param {any} item */
const itemInWords = (item) =>
  item && typeof item === "object" ? Object.values(item).map(inWords).join(" → ") : inWords(item);

/**
 * What was sent, as names and texts. A long list is cut, and ends with how many it had.
 * @param {Record<string, unknown>} details
 * @param {boolean} isWhole
 */
export function factsOf(details, isWhole) {
  const facts = Object.entries(details).flatMap(([name, value]) => {
    if (Array.isArray(details[name.replace(/_count$/, "")]) && !Array.isArray(value)) return [];
    if (TIMES.includes(name)) return [[spaced(name), moment(`${value}`)]];
    if (name === "round" && value === null) return [["from", "the quick model"]];
    if (!Array.isArray(value)) return [[spaced(name), inWords(value)]];
    const shown = isWhole ? value : value.slice(0, LISTED);
    const more = Number(details[`${name}_count`] ?? value.length) - shown.length;
    return [
      [spaced(name), shown.map(itemInWords).join(", ") + (more ? ` and ${count(more)} more` : "")],
    ];
  });
  return Object.fromEntries(facts);
}

/** @param {Record<string, unknown>} details */
export const isLong = (details) =>
  Object.values(details).some((value) => Array.isArray(value) && value.length > LISTED);
