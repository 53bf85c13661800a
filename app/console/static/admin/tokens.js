import { write } from "../kit/api.js";
import { Action } from "../kit/controls.js";
import { moment } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card, Table } from "../kit/layout.js";
import { usePages } from "../kit/pages.js";
import { Await, Empty } from "../kit/states.js";
import { Name } from "../kit/text.js";
import { nameOf } from "./graph-names.js";
import { NewToken } from "./new-token.js";

/** @typedef {Api["TokenState"]} Token */

/** @param {Token} token */
const idOf = ({ id }) => id;

/** @param {Token} token */
const hasExpired = ({ expires_at }) => !!expires_at && new Date(expires_at) <= new Date();

/** @param {Token} token */
function validity(token) {
  if (token.revoked_at) return html`<span class="muted">Revoked ${moment(token.revoked_at)}</span>`;
  if (hasExpired(token))
    return html`<span class="muted">Expired ${moment(token.expires_at)}</span>`;
  return token.expires_at ? `Until ${moment(token.expires_at)}` : "Until revoked";
}

/** @param {{me: Api["Caller"], graphs: import("./graph-names.js").GraphNames}} props */
export function Tokens({ me, graphs }) {
  const tokens = usePages("tokens?order=newest&limit=25");

  /** @param {Token} token */
  const revoke = (token) => html`<${Action}
    class="danger"
    onClick=${() => write("DELETE", `tokens/${token.id}`)}
    confirm=${html`<${Name} of=${token.name} /> can no longer use it, and this cannot be undone.
      ${token.id === me.id ? " It is your own, so you will be signed out." : " Their labels stay."}`}
  >Revoke<//>`;
  /** @type {Record<string, (token: Token) => Children>} */
  const columns = {
    Name: ({ id, name }) => html`<${Name} of=${name} />${id === me.id && " (you)"}`,
    Role: ({ role }) => role,
    Graphs: (token) =>
      token.graphs?.map((id, at) => html`${at > 0 && ", "}<${Name} of=${nameOf(graphs, id)} />`) ??
      "All",
    Created: (token) => moment(token.created_at),
    Valid: validity,
    Action: (token) => !token.revoked_at && !hasExpired(token) && revoke(token),
  };
  /** @param {Page<Token>} page */
  const list = ({ items }) =>
    items.length
      ? html`<${Table} label="Tokens" ...${{ items, columns }} keyOf=${idOf} />`
      : html`<${Empty} title="No tokens yet">Create one above for each of your reviewers.<//>`;
  return html`
    <${NewToken} graphs=${graphs} />
    <${Card} title="Tokens"><${Await} for=${tokens}>${list}<//>${tokens.pager}<//>`;
}
