import { useState } from "preact/hooks";
import { Dialog } from "../kit/controls.js";
import { html } from "../kit/html.js";

/** Holds the keys back once one of them means another class. @param {{classes: string[]}} props */
export function ClassChange({ classes }) {
  const [known, setKnown] = useState(classes);
  const accept = () => setKnown(classes);
  if (known.every((name, place) => name === classes[place])) {
    if (classes.length > known.length) accept();
    return null;
  }
  return html`<${Dialog} title="The classes have changed" onClose=${accept}>
    <p>The number keys may now stand for other classes. Look at them before you answer.</p>
    <div class="row"><button type="button" class="primary" onClick=${accept}>Go on</button></div>
  <//>`;
}
