import { render } from "preact";
import { html } from "./kit/html.js";
import { App } from "./shell/app.js";

render(html`<${App} />`, document.body);
