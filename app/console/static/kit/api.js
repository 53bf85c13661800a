import { dismissal, token } from "./session.js";
import { Store } from "./store.js";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no reply came
   * @param {string} message
   * @param {boolean} [isProxys] whether something in front of the service replied
   */
  constructor(status, message, isProxys = false) {
    super(message);
    this.status = status;
    this.isProxys = isProxys;
  }

  /** Whether the same request may well succeed later. */
  get isPassing() {
    return this.isProxys || [0, 401, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** @param {unknown} error @param {number} status */
export const hasStatus = (error, status) => error instanceof ApiError && error.status === status;

/** Counts the writes, after each of which whatever is on the screen is read again. */
export const writes = new Store(0);

/** @typedef {{signal?: AbortSignal, key?: string, secret?: string, keepalive?: boolean}} Options */

/**
 * @template Result
 * @param {string} method
 * @param {string} url
 * @param {unknown} body
 * @param {Options} options `key` is an Idempotency-Key, and `secret` stands in for the token
 * @param {(response: Response) => Promise<Result>} read
 */
async function exchange(method, url, body, { key, secret, ...more }, read) {
  const bearer = secret ?? token.value?.secret;
  const headers = new Headers({ Authorization: `Bearer ${bearer}` });
  const isJson = body !== undefined && !(body instanceof FormData);
  if (isJson) headers.set("Content-Type", "application/json");
  if (key) headers.set("Idempotency-Key", key);
  const content = isJson ? JSON.stringify(body) : body;
  let response;
  try {
    // Posts must not outlast their erasure in a browser's cache.
    response = await fetch(url, { method, headers, body: content, cache: "no-store", ...more });
    if (response.ok) return await read(response);
  } catch {
    throw new ApiError(0, "The server cannot be reached. Check your connection.");
  }
  const problem = await response.json().catch(() => null);
  const detail = problem?.detail ?? `The server or its proxy replied ${response.status}.`;
  if (response.status === 401 && !secret && bearer && bearer === token.value?.secret) {
    dismissal.set(detail);
    token.set(null);
  }
  throw new ApiError(response.status, detail, !problem?.detail);
}

/**
 * For what needs nothing else to be read again.
 * @param {string} method
 * @param {string} url
 * @param {unknown} [body] JSON, or a FormData
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export const request = (method, url, body, options = {}) =>
  exchange(method, url, body, options, async (reply) => JSON.parse((await reply.text()) || "null"));

/** @type {typeof request} */
export async function write(...args) {
  const reply = await request(...args);
  writes.set(writes.value + 1);
  return reply;
}

/**
 * A plain link could not carry the token.
 * @param {string} url
 * @param {string} fileName
 */
export async function download(url, fileName) {
  const content = await exchange("GET", url, undefined, {}, (reply) => reply.blob());
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export const randomId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");
