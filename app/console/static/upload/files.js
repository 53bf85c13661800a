import { Store } from "../kit/store.js";

/** @typedef {{file: File, field: string}} Attached `field` is the form's, such as `edges` */

/** What a file can hold, by the form's field. @type {[string, string][]} */
export const CONTENTS = [
  ["nodes", "Posts"],
  ["edges", "Links between posts"],
  ["engagements", "Who engaged with which post"],
  ["labels", "Labels"],
];

/** The files that were dropped on the home page, on their way to the upload. */
export const dropped = new Store(/** @type {File[]} */ ([]));

/** @param {File} file */
function fieldByName({ name }) {
  if (/post|node|tweet|comment/i.test(name) && !/edge|engagement/i.test(name)) return "nodes";
  if (/(^|[^a-z])(edges?|links)([^a-z]|$)/i.test(name)) return "edges";
  if (/engagement/i.test(name)) return "engagements";
  return /(^|[^a-z])labels([^a-z]|$)/i.test(name) ? "labels" : "nodes";
}

/**
 * A file takes the place of one of the same name, which it is likely to be a mended copy of.
 * @param {Attached[]} attached
 * @param {File[]} files
 * @returns {Attached[]}
 */
export function withFiles(attached, files) {
  const isFirst = !attached.length && files.length === 1;
  const added = files.map((file) => ({
    file,
    field:
      attached.find((old) => old.file.name === file.name)?.field ??
      (isFirst ? "nodes" : fieldByName(file)),
  }));
  return [...attached.filter((old) => !files.some(({ name }) => name === old.file.name)), ...added];
}

/**
 * A browser will not send a file that has changed on disk, and fails as if the network had.
 * @param {Attached[]} attached
 */
export async function requireReadable(attached) {
  for (const { file } of attached) {
    try {
      await file.slice(0, 1).arrayBuffer();
    } catch {
      throw Error(
        `${file.name} cannot be read, or has changed since you chose it. Choose it again.`,
      );
    }
  }
}
