import { useMemo, useState } from "preact/hooks";
import { Dialog, Field, Form } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Notice } from "../kit/states.js";
import { Post } from "../kit/text.js";
import { ClassKeys } from "./class-keys.js";
import { Guess } from "./guess.js";
import { KeyButton } from "./key-button.js";

/** @import { Choice, Desk, Item } from "./desk.js" */

/** All the ways to answer the current item. @param {{graph: Graph, desk: Desk, item: Item}} props */
export function Answering({ graph, desk, item }) {
  const shownAt = useMemo(() => performance.now(), [item]);
  const [isNoting, setNoting] = useState(false);
  const [guessed, setGuessed] = useState(/** @type {Item | null} */ (null));
  /** @param {Choice} choice */
  const answer = (choice) => desk.answer(choice, Math.round(performance.now() - shownAt) / 1000);

  /** @param {string} note */
  function keepNote(note) {
    desk.amend(item, { note: note.trim() || undefined });
    setNoting(false);
  }
  return html`
    <${ClassKeys} graph=${graph} onChoose=${(/** @type {string} */ label) => answer({ label })} />
    <div class="row">
      <${KeyButton} letter="s" onPress=${() => answer({ answer: "skip" })}>Skip<//>
      <${KeyButton} letter="e" onPress=${() => answer({ answer: "escalate" })}>Escalate<//>
      <${KeyButton} letter="n" onPress=${() => setNoting(true)}>Note<//>
      <${KeyButton} letter="g" onPress=${() => setGuessed(item)}>Show the guess<//>
      ${
        guessed === item &&
        html`<${Guess}
          graph=${graph}
          node=${item.node}
          lead="The model's guess:"
          onShown=${() => desk.amend(item, { sawGuess: true })}
        />`
      }
    </div>
    ${
      item.note &&
      html`<${Notice}>This note goes with your answer:<${Post} text=${item.note} revealed /><//>`
    }
    ${
      item.isTaken &&
      html`<${Notice} tone="warning">
        Meanwhile this post was edited or removed, or went to somebody else. You can skip it.
      <//>`
    }
    ${
      isNoting &&
      html`<${NoteDialog} note=${item.note} onDone=${keepNote} onClose=${() => setNoting(false)} />`
    }`;
}

/** @param {{note?: string, onDone: (note: string) => void, onClose: () => void}} props */
function NoteDialog({ note, onDone, onClose }) {
  /** @param {KeyboardEvent & {currentTarget: HTMLTextAreaElement}} event */
  function keepOnEnter(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    onDone(event.currentTarget.value);
  }
  return html`<${Dialog} title="Add a note" onClose=${onClose}>
    <${Form}
      submit="Keep the note"
      onSubmit=${(/** @type {FormData} */ fields) => onDone(`${fields.get("note")}`)}
    >
      <${Field} label="Note" hint="It is stored with your answer. Enter keeps it, and Esc goes back.">
        <textarea
          name="note"
          rows="3"
          maxlength="2000"
          dir="auto"
          autofocus
          defaultValue=${note}
          onKeyDown=${keepOnEnter}
        />
      <//>
    <//>
  <//>`;
}
