import { ApiError, hasStatus, request } from "../kit/api.js";
import { Field, Form } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { dismissal, token } from "../kit/session.js";
import { Notice } from "../kit/states.js";
import { useStore } from "../kit/store.js";
import { LeftBehind } from "../review/outbox-notices.js";

const WRONG = "That token is not known. Check that you copied all of it.";

/** @param {string} code */
export async function signInByLink(code) {
  try {
    /** @type {Api["TokenCreated"]} */
    const { secret, id } = await request("POST", "sign-in", undefined, { secret: code });
    token.set({ secret: secret ?? "", id });
  } catch (error) {
    if (!token.value) dismissal.set(/** @type {Error} */ (error).message);
  }
}

/** @param {FormData} fields */
async function signInByToken(fields) {
  const secret = `${fields.get("token")}`.trim().replace(/^Bearer\s+/i, "");
  if (!/^[ -\xff]+$/.test(secret)) throw new ApiError(401, WRONG);
  await request("GET", "me", undefined, { secret }).catch((error) => {
    throw hasStatus(error, 401) && /missing or wrong/.test(error.message) ? Error(WRONG) : error;
  });
  dismissal.set("");
  token.set({ secret });
}

export async function signOut() {
  const held = token.value;
  dismissal.set("");
  token.set(null);
  if (held?.id)
    await request("DELETE", `tokens/${held.id}`, undefined, { secret: held.secret }).catch(
      () => {},
    );
}

export function SignIn() {
  const reason = useStore(dismissal);
  return html`<main><div class="card stack sign-in">
    <h1>Sign in to SIT-Graph</h1>
    ${reason && html`<${Notice} tone="warning">${reason}<//>`}
    <${LeftBehind} />
    <${Form} submit="Sign in" onSubmit=${signInByToken}>
      <${Field} label="Token" hint="This browser remembers it until you sign out.">
        <input name="token" type="password" autocomplete="current-password" required autofocus />
      <//>
    <//>
    <p class="muted">
      Ask an admin for a token of your own. If you run the server, open the link that it printed
      at start, or use the file <code>admin-token</code> in its home folder.
    </p>
  </div></main>`;
}
