import { Select } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Tabs } from "../kit/layout.js";
import { blurring, theme } from "../kit/preferences.js";
import { may } from "../kit/session.js";
import { useStore } from "../kit/store.js";
import { Name } from "../kit/text.js";
import { signOut } from "./sign-in.js";

const ICON = import.meta.resolve("../icon.svg");
const THEMES = [
  ["auto", "System theme"],
  ["light", "Light"],
  ["dark", "Dark"],
];

/** @param {{me: Api["Caller"], route: Route}} props */
export function TopBar({ me, route }) {
  const isAdmin = route.path[0] === "admin";
  const links = [
    { href: "#/", name: "Graphs", current: !route.path.length },
    ...(may(me, "admin") ? [{ href: "#/admin", name: "Admin", current: isAdmin }] : []),
  ];
  const isBlurring = useStore(blurring);
  return html`<header class="top row spread">
    <div class="row">
      <button type="button" class="skip" onClick=${() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <a class="brand" href="#/"><img src=${ICON} alt="" width="22" />SIT-Graph</a>
      <${Tabs} label="Console" links=${links} />
    </div>
    <div class="row">
      <label>
        <input type="checkbox" checked=${isBlurring} onChange=${() => blurring.set(!isBlurring)} /> Blur text
      </label>
      <${Select}
        aria-label="Theme"
        options=${THEMES}
        value=${useStore(theme)}
        onChange=${theme.set.bind(theme)}
      />
      <span>
        <${Name} of=${me.name} />${" "}
        ${me.name !== me.role && html`<span class="muted">(${me.role})</span>`}
      </span>
      <button type="button" onClick=${signOut}>Sign out</button>
    </div>
  </header>`;
}
