import { useState } from "preact/hooks";
import { write } from "../kit/api.js";
import { Field, Form, NameInput, Select } from "../kit/controls.js";
import { daysFromNow } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { Name } from "../kit/text.js";
import { Secret } from "./secret.js";

/** @type {Record<Api["Role"], string>} */
const POWERS = {
  viewer: "Reads and exports posts and predictions.",
  reviewer: "Reads, and labels posts.",
  operator: "Labels, uploads, trains, and changes or erases graphs.",
  admin: "Does everything, on every graph, and manages tokens.",
};
const ROLES = Object.keys(POWERS).map((role) => [role, role]);
const LIFETIMES = [
  ["1", "In a day"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
  ["", "Never"],
];
const SCOPES = [
  ["all", "All, also future ones"],
  ["some", "Only some"],
];

/** @param {{graphs: import("./graph-names.js").GraphNames}} props */
export function NewToken({ graphs }) {
  const [role, setRole] = useState(/** @type {Api["Role"]} */ ("reviewer"));
  const [days, setDays] = useState("90");
  const [scope, setScope] = useState("all");
  const [created, setCreated] = useState(/** @type {Api["TokenCreated"] | null} */ (null));
  const mayLimit = role !== "admin" && graphs.names.size > 0;
  const isLimited = mayLimit && scope === "some";

  /** @param {FormData} fields @param {HTMLFormElement} form */
  async function create(fields, form) {
    const chosen = isLimited ? fields.getAll("graph") : null;
    if (chosen?.length === 0) throw Error("Tick at least one graph.");
    const body = { name: fields.get("holder"), role, graphs: chosen };
    setCreated(
      await write("POST", "tokens", { ...body, expires_at: days ? daysFromNow(+days) : null }),
    );
    form.holder.value = "";
  }
  return html`<${Card} title="New token">
    <p class="muted">A token is a password for one person or program. Give each their own.</p>
    <${Form} submit="Create token" onSubmit=${create} disabled=${!!created}>
      <div class="fields">
        <${Field} label="Name" hint="Shown beside their labels and changes.">
          <${NameInput} name="holder" />
        <//>
        <${Field} label="Role" hint=${POWERS[role]}>
          <${Select} options=${ROLES} value=${role} onChange=${setRole} />
        <//>
        <${Field} label="Expires">
          <${Select} options=${LIFETIMES} value=${days} onChange=${setDays} />
        <//>
        ${
          mayLimit &&
          html`<${Field} label="Graphs">
            <${Select} options=${SCOPES} value=${scope} onChange=${setScope} />
          <//>`
        }
      </div>
      ${
        isLimited &&
        html`<div class="fields" role="group" aria-label="Its graphs">
          ${[...graphs.names].map(
            ([id, name]) =>
              html`<label>
                <input type="checkbox" name="graph" value=${id} /> <${Name} of=${name} />
              </label>`,
          )}
        </div>`
      }
    <//>
    ${
      created &&
      html`<${Secret} secret=${created.secret} onDone=${() => setCreated(null)}>
        Send it to <${Name} of=${created.name} />, who signs in with it at this address.
      <//>`
    }
  <//>`;
}
