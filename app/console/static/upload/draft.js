import { useLayoutEffect, useState } from "preact/hooks";
import { address } from "../kit/address.js";
import { hasStatus, randomId, request, write } from "../kit/api.js";
import { requireReadable, withFiles } from "./files.js";
import { fieldsOf, guesses, inOwnWords, ROLES } from "./roles.js";

/**
 * @typedef {import("./files.js").Attached} Attached
 * @typedef {import("./roles.js").Choices} Choices
 * @typedef {{sheet?: string, encoding?: string, classes?: string}} Options
 * @typedef {{files: Attached[], chosen: Choices, guessed: Choices, options: Options}} Plan
 * @typedef {ReturnType<typeof useDraft>} Draft
 */

const PAUSE_MILLISECONDS = 300;
const ARRIVED =
  "An earlier attempt did arrive, although its reply was lost, so nothing more was sent. " +
  "Open the graph from Graphs to see what it holds.";

/** @param {Plan} plan @returns {Choices} */
const choicesOf = (plan) => new Map([...plan.guessed, ...plan.chosen]);

/** @param {Plan} plan @param {Record<string, string>} [more] */
async function formOf(plan, more) {
  await requireReadable(plan.files);
  const [form, texts] = [new FormData(), Object.entries({ ...plan.options, ...more })];
  for (const [name, text] of [...fieldsOf(choicesOf(plan)), ...texts]) form.set(name, text ?? "");
  for (const { field, file } of plan.files) form.append(field, file);
  return form;
}

/** What was chosen for some files does not hold for others. @param {Plan} plan @param {Attached[]} files */
function replanned(plan, files) {
  const stays = (/** @type {Attached} */ old) =>
    files.some(({ field, file }) => field === old.field && file.name === old.file.name);
  const left = plan.files.filter((old) => !stays(old)).map(({ field }) => field);
  const holds = (/** @type {string} */ name) =>
    ROLES.some((role) => role.name === name && !left.includes(role.field));
  const chosen = new Map([...plan.chosen].filter(([name]) => holds(name)));
  const options = left.includes("nodes") ? { classes: plan.options.classes } : plan.options;
  return { files, chosen, guessed: new Map(), options };
}

/**
 * Files on their way to the server, which are dry-run whenever they or their columns change.
 * @param {File[]} first
 * @param {Graph} [graph] that they are added to
 */
export function useDraft(first, graph) {
  const url = graph ? `graphs/${graph.id}/nodes` : "graphs";
  const query = { question: graph?.question };
  const [plan, setPlan] = useState(
    /** @type {Plan} */ ({
      files: withFiles([], first),
      chosen: new Map(),
      guessed: new Map(),
      options: {},
    }),
  );
  const [checked, setChecked] = useState(
    /** @type {{plan?: Plan, report?: Api["Report"], error?: Error}} */ ({}),
  );
  // One for all attempts, even after an edit: a refused one does not use it up.
  const [key, setKey] = useState(randomId);
  const isEmpty = !plan.files.length;

  useLayoutEffect(() => {
    if (isEmpty) return setChecked({});
    const leaving = new AbortController();
    const { signal } = leaving;
    async function check() {
      const dryRun = address(url, { ...query, dry_run: true });
      const report = await request("POST", dryRun, await formOf(plan), { signal });
      if (signal.aborted) return;
      const more = guesses(report, choicesOf(plan), !graph);
      if (!more.size) return setChecked({ plan, report });
      setPlan((now) =>
        now === plan ? { ...plan, guessed: new Map([...plan.guessed, ...more]) } : now,
      );
    }
    const fail = (/** @type {Error} */ error) =>
      signal.aborted || setChecked(({ report }) => ({ plan, report, error }));
    const timer = setTimeout(() => check().catch(fail), checked.report ? PAUSE_MILLISECONDS : 0);
    return () => {
      clearTimeout(timer);
      leaving.abort();
    };
  }, [plan]);

  const isChecking = !isEmpty && checked.plan !== plan;
  return {
    ...plan,
    choices: choicesOf(plan),
    report: isEmpty ? undefined : checked.report,
    error: isChecking ? undefined : checked.error,
    isChecking,
    isSound: !isChecking && !checked.error && checked.report?.problem_count === 0,
    /** @param {Attached[]} files */
    setFiles: (files) => setPlan((old) => replanned(old, files)),
    /** @param {string} role @param {string[]} columns */
    choose: (role, columns) =>
      setPlan((old) => ({ ...old, chosen: new Map([...old.chosen, [role, columns]]) })),
    /** @param {Options} options */
    setOptions: (options) =>
      setPlan((old) => ({ ...old, options: { ...old.options, ...options } })),
    checkAgain: () => setPlan((old) => ({ ...old })),
    /** What is sent after this is meant as another upload. */
    startAnew: () => setKey(randomId()),
    /** @param {Record<string, string>} [more] fields */
    async send(more) {
      try {
        return await write("POST", address(url, query), await formOf(plan, more), { key });
      } catch (error) {
        const { message } = /** @type {Error} */ (error);
        const hasArrived = hasStatus(error, 422) && message.startsWith("Idempotency-Key");
        throw Error(hasArrived ? ARRIVED : inOwnWords(message));
      }
    },
  };
}
