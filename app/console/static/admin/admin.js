import { useKeptFocus } from "../kit/focus.js";
import { html } from "../kit/html.js";
import { Tabs } from "../kit/layout.js";
import { AuditLog } from "./audit-log.js";
import { useGraphNames } from "./graph-names.js";
import { Tokens } from "./tokens.js";

/** @param {{me: Api["Caller"], route: Route}} props */
export function Admin({ me, route }) {
  const isLog = route.query.section === "log";
  const links = [
    { href: "#/admin", name: "Tokens", current: !isLog },
    { href: "#/admin?section=log", name: "Audit log", current: isLog },
  ];
  return html`
    <div class="graph-bar row"><h1>Admin</h1><${Tabs} label="Admin" links=${links} /></div>
    <div class="stack" ref=${useKeptFocus()}>
      <${isLog ? AuditLog : Tokens} me=${me} route=${route} graphs=${useGraphNames()} />
    </div>`;
}
