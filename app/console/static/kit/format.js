const NOTHING = "–";
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/** @param {number} value @param {string} noun */
export const counted = (value, noun, plural = `${noun}s`) =>
  `${count(value)} ${value === 1 ? noun : plural}`;

/** Rounding never makes a certainty. @param {number | null | undefined} share */
export function percent(share) {
  if (share == null) return NOTHING;
  if (share > 0.995 && share < 1) return ">99%";
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** @param {number | null | undefined} seconds */
export function duration(seconds) {
  if (seconds == null) return NOTHING;
  if (seconds < 90) return `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {string | null | undefined} time */
export const moment = (time) => (time ? MOMENT.format(new Date(time)) : NOTHING);

/** @param {number} days negative for the past */
export const daysFromNow = (days) => new Date(Date.now() + days * 86_400_000).toISOString();

/** When a date field's day begins for the user, or null if it holds none. @param {string} date */
export const startOfDay = (date) => (date ? new Date(`${date}T00:00`).toJSON() : null);

/** Any JSON value as text. @param {unknown} value */
export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));
