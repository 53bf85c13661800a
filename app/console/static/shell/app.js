import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { Admin } from "../admin/admin.js";
import { GraphList } from "../graphs/graph-list.js";
import { html } from "../kit/html.js";
import { useGet } from "../kit/loading.js";
import { theme } from "../kit/preferences.js";
import { currentRoute, go } from "../kit/router.js";
import { may, token } from "../kit/session.js";
import { Await, Empty, Notice } from "../kit/states.js";
import { useStore } from "../kit/store.js";
import { OutboxNotices } from "../review/outbox-notices.js";
import { Upload } from "../upload/upload.js";
import { GraphFrame } from "./graph-frame.js";
import { SignIn, signInByLink } from "./sign-in.js";
import { TopBar } from "./top-bar.js";

export function App() {
  const [route, held] = [useStore(currentRoute), useStore(token)];
  document.documentElement.dataset.theme = useStore(theme);
  const { code } = route.query;
  useLayoutEffect(() => {
    if (code) signInByLink(code).then(() => go("#/", { replace: true }));
  }, [code]);
  if (code) return html`<main><p class="muted">Signing in…</p></main>`;
  return held ? html`<${SignedIn} key=${held.secret} route=${route} />` : html`<${SignIn} />`;
}

/** @param {{route: Route}} props */
function SignedIn({ route }) {
  /** @type {Loaded<Api["Caller"]>} */
  const caller = useGet("me");
  const me = caller.data;
  useLayoutEffect(() => {
    // The form or the link that led here is gone, and the focus with it.
    if (me && document.activeElement === document.body) {
      document.querySelector("main")?.focus({ preventScroll: true });
    }
  }, [me?.id, route.path.join()]);
  if (!me) return html`<main><${Await} for=${caller} /></main>`;
  return html`
    <${TopBar} me=${me} route=${route} />
    <main class="stack" tabindex="-1">
      <${OutboxNotices} me=${me} />
      <${Screen} key=${route.path.slice(0, 2).join()} me=${me} route=${route} />
    </main>`;
}

/** @param {{me: Api["Caller"], route: Route}} props */
function Screen(props) {
  const [crash] = useErrorBoundary(reportError);
  const [first, id] = props.route.path;
  if (crash) return html`<${Notice} tone="error">This page broke: ${`${crash}`}. Reload it.<//>`;
  if (first === "graphs" && id) return html`<${GraphFrame} ...${props} />`;
  document.title = "SIT-Graph";
  if (!first) return html`<${GraphList} ...${props} />`;
  if (first === "upload" && may(props.me, "operator") && !props.me.graphs) {
    return html`<${Upload} ...${props} />`;
  }
  if (first === "admin" && may(props.me, "admin")) return html`<${Admin} ...${props} />`;
  return html`<${Empty} title="There is no such page for your role">
    <a href="#/">Go to the graphs</a>
  <//>`;
}
