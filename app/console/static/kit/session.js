import { remembered, Store } from "./store.js";

const ROLES = ["viewer", "reviewer", "operator", "admin"];

/** `id` is set if the token was made for this browser alone. */
export const token = remembered(
  "token",
  /** @type {{secret: string, id?: string} | null} */ (null),
);

/** Why the server last turned the token away. */
export const dismissal = new Store("");

/**
 * @param {Api["Caller"]} me
 * @param {Api["Role"]} role
 */
export const may = (me, role) => ROLES.indexOf(me.role) >= ROLES.indexOf(role);
