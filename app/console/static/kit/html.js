import htm from "htm";
import { h } from "preact";

/** Builds elements, never markup: whatever is put into a template stays text. */
export const html = htm.bind(h);
