import { ApiError, randomId, write } from "../kit/api.js";
import { Store } from "../kit/store.js";

const PREFIX = "sitgraph.answer.";
const REMOVED = "The post or its graph has been removed.";
const [RETRY_MILLISECONDS, PATIENCE_MILLISECONDS] = [2000, 20_000];

/**
 * @typedef {{key: string, turn: number, reviewer: string, url: string,
 *   body: Partial<Api["VoteCreate"]>, refusal?: string}} Entry
 */

/**
 * Answers are written to the browser's storage before they are sent, and stay there until the
 * server has them. Each has its own key there, so that two tabs cannot overwrite each other's.
 */
export const outbox = new Store({ entries: /** @type {Entry[]} */ ([]), trouble: "" });
let [reviewer, isSending, timer] = ["", false, 0];

/** Of everybody who has used this browser. */
export const saved = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => /** @type {Entry} */ (JSON.parse(localStorage[key])));

function reread(trouble = outbox.value.trouble) {
  const entries = saved()
    .filter((entry) => entry.reviewer === reviewer)
    .sort((one, other) => one.turn - other.turn);
  outbox.set({ entries, trouble });
}

export const unsent = () => outbox.value.entries.filter(({ refusal }) => !refusal);

/** Send this reviewer's answers, also those left from an earlier visit. @param {string} name */
export function sendAs(name) {
  reviewer = name;
  reread("");
  send();
}

/** @param {string} url @param {Entry["body"]} body */
export function post(url, body) {
  const turn = Math.max(Date.now(), 1 + (outbox.value.entries.at(-1)?.turn ?? 0));
  keep({ key: randomId(), turn, reviewer, url, body });
  send();
}

/** @param {Entry} entry */
function keep(entry) {
  localStorage.setItem(PREFIX + entry.key, JSON.stringify(entry));
  reread();
}

/** @param {Entry} entry */
export function discard(entry) {
  localStorage.removeItem(PREFIX + entry.key);
  reread("");
}

/** @param {Entry} entry @param {ApiError} error */
function refuse(entry, { status, message }) {
  const { label, answer, note } = entry.body;
  const isMoot = [404, 409].includes(status) && !label && !note && answer !== "escalate";
  if (isMoot) discard(entry);
  // The post may have been erased, and then neither its id nor a note on it may stay.
  else if (status === 404) keep({ ...entry, body: { label, answer }, refusal: REMOVED });
  else keep({ ...entry, refusal: message });
}

/** In order, since an undo must follow its answer. The key makes a repeat harmless. */
async function send() {
  if (isSending) return;
  isSending = true;
  clearTimeout(timer);
  for (let [entry] = unsent(); entry; [entry] = unsent()) {
    try {
      const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
      await write("POST", entry.url, entry.body, { key: entry.key, signal });
      discard(entry);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      if (error instanceof ApiError && !error.isPassing) {
        refuse(entry, error);
        continue;
      }
      reread(message);
      timer = setTimeout(send, RETRY_MILLISECONDS);
      break;
    }
  }
  isSending = false;
}

addEventListener("online", send);
addEventListener("storage", ({ key }) => {
  if (!key?.startsWith(PREFIX)) return;
  reread();
  // The tab that wrote it may be closed before it gets through.
  clearTimeout(timer);
  timer = setTimeout(send, RETRY_MILLISECONDS);
});
