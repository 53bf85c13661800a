import { counted, percent } from "../kit/format.js";

/** Rounded outwards, so that it never looks narrower than it is. @param {Api["Rate"]} rate */
export const range = ({ low, high }) => `${Math.floor(100 * low)}–${Math.ceil(100 * high)}%`;

/** @param {Api["Rate"]} rate */
export const rateText = (rate) =>
  rate.estimate === null
    ? "not measured"
    : `${percent(rate.estimate)} (${range(rate)}, ${counted(rate.labels, "answer")})`;

/** A floor to act on: rounding it down would promise too much. @param {number} confidence */
export const leastConfidence = (confidence) => `${(Math.ceil(1e4 * confidence) / 100).toFixed(2)}%`;

/** @param {number | null} number a round's */
export const modelName = (number) => (number === null ? "Quick model" : `Round ${number}`);

/** A link question stores no predictions, only what makes them. @param {Graph} graph */
export const isServing = (graph) => graph.weights !== null || graph.counts.predictions > 0;

/** @param {Api["RoundState"]} round */
export const isPending = ({ status }) => status === "queued" || status === "running";
