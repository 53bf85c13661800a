import { entered, Field } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { ClassTag, Name } from "../kit/text.js";

/** @typedef {{typed: string, descriptions: Map<string, string>}} TypedClasses */

/** @type {TypedClasses} */
export const NO_CLASSES = { typed: "", descriptions: new Map() };
const NAME = /\s*(?:"((?:[^"]|"")*)"\s*(?=[,،，、]|$)|([^,،，、]+))/g;

/** Commas part them, unless they are within quotes. @param {string} typed */
export function namesIn(typed) {
  const names = [...typed.matchAll(NAME)].map(([, quoted, bare]) =>
    (bare ?? quoted.replaceAll('""', '"')).trim(),
  );
  return [...new Set(names.filter(Boolean))];
}

/** @param {string[]} names */
export const spelt = (names) =>
  names
    .map((name) => (/[",،，、]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name))
    .join(", ");

/**
 * As the API takes them.
 * @param {TypedClasses} classes
 * @param {number} fewest
 */
export function classesOf({ typed, descriptions }, fewest = 2) {
  const classes = namesIn(typed);
  if (classes.length < fewest) {
    const wanted = fewest > 1 ? "at least two classes, with commas between them" : "a class";
    throw Error(`Name ${wanted}.`);
  }
  const described = [...descriptions].filter(([name, text]) => classes.includes(name) && text);
  return { classes, descriptions: Object.fromEntries(described) };
}

/**
 * `before` are the classes that these will follow.
 * @param {{value: TypedClasses, onChange: (value: TypedClasses) => void, label?: string,
 *   before?: string[]}} props
 */
export function ClassFields({ value, onChange, label = "Classes", before = [] }) {
  const names = namesIn(value.typed);
  const graph = { classes: [...before, ...names] };
  /** @param {string} name @param {string} text */
  const describe = (name, text) =>
    onChange({ ...value, descriptions: new Map([...value.descriptions, [name, text]]) });
  return html`
    <${Field} label=${label} hint="The answers that reviewers choose from, with commas between them.">
      <input
        dir="auto"
        name="classes"
        autocomplete="off"
        placeholder=${before.length ? "" : "For example: harmless, spam, abuse"}
        value=${value.typed}
        onInput=${(/** @type {Event} */ event) => onChange({ ...value, typed: entered(event) })}
      />
    <//>
    ${
      names.length > 0 &&
      html`
        <div class="row">${names.map((name) => html`<${ClassTag} graph=${graph} name=${name} />`)}</div>
        <details>
          <summary>Describe them (optional)</summary>
          <div class="stack">
            <p class="muted">Reviewers see the descriptions, and the model learns from them.</p>
            ${names.map(
              (name) => html`<${Field} label=${html`<${Name} of=${name} />`}>
                <input
                  dir="auto"
                  maxlength="2000"
                  value=${value.descriptions.get(name) ?? ""}
                  onInput=${(/** @type {Event} */ event) => describe(name, entered(event))}
                />
              <//>`,
            )}
          </div>
        </details>`
    }`;
}
