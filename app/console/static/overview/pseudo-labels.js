import { graphUrl, screenLink } from "../kit/address.js";
import { count } from "../kit/format.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { Await, Empty } from "../kit/states.js";
import { classColour, Name } from "../kit/text.js";
import { Chart, countAxis, Key } from "./chart.js";

const [ROUNDS, MAX_TICKS, MAX_BAR_WIDTH] = [30, 10, 56];

/** @typedef {{number: number, total: number, parts: {name: string, from: number, size: number}[]}} Stack */

/** @type {Record<string, (stack: Stack) => Children>} */
const COLUMNS = {
  Round: ({ number }) => number,
  "In all": ({ total }) => count(total),
  "By class": ({ parts }) =>
    parts.map(({ name, size }, at) => html`${at > 0 && ", "}<${Name} of=${name} /> ${count(size)}`),
};

/** @param {Api["RoundState"]} round @returns {Stack} */
function stackOf({ number, pseudo_labels }) {
  const stack = /** @type {Stack} */ ({ number, total: 0, parts: [] });
  for (const [name, size] of Object.entries(pseudo_labels ?? {})) {
    if (size) stack.parts.push({ name, from: stack.total, size });
    stack.total += size;
  }
  return stack;
}

/** @param {Shown} props */
export function PseudoLabels({ graph, version }) {
  const loaded = useGet(graphUrl(graph, "/rounds", { order: "newest", limit: ROUNDS }), {
    version,
  });
  const explore =
    graph.config.task === "node" &&
    graph.counts.pseudo_labels > 0 &&
    html`<a href=${screenLink(graph, "explore", { source: "pseudo" })}>See those in use</a>`;
  return html`<${Card} title="Pseudo-labels by round" class="wide" actions=${explore}>
    <p class="muted">
      These are a round's surest guesses, which the next round learns from. One class that crowds
      out the others is a bad sign.
    </p>
    <${Await} for=${loaded}>
      ${(/** @type {Page<Api["RoundState"]>} */ { items }) => {
        const stacks = items
          .filter((round) => round.pseudo_labels)
          .map(stackOf)
          .reverse();
        return stacks.some(({ total }) => total)
          ? html`<${Stacks} graph=${graph} stacks=${stacks} />`
          : html`<${Empty} title="None in the latest rounds">
            They come once a round is sure enough.
          <//>`;
      }}
    <//>
  <//>`;
}

/** @param {{graph: Graph, stacks: Stack[]}} props */
function Stacks({ graph, stacks }) {
  const step = Math.ceil(stacks.length / MAX_TICKS);
  const rounds = {
    title: "Round",
    ticks: [...stacks.keys()].filter((at) => at % step === 0),
    ends: [-0.5, stacks.length - 0.5],
    format: (/** @type {number} */ at) => `${stacks[at].number}`,
  };
  const names = new Set(stacks.flatMap(({ parts }) => parts.map(({ name }) => name)));
  /** @param {Scale} x @param {Scale} y */
  function bars(x, y) {
    const width = Math.min(0.75 * (x(1) - x(0)), MAX_BAR_WIDTH);
    return stacks.flatMap(({ number, parts }, at) =>
      parts.map(
        ({ name, from, size }) => html`<rect
          x=${x(at) - width / 2}
          width=${width}
          y=${y(from + size)}
          height=${y(0) - y(size)}
          fill=${classColour(graph, name)}
        ><title>Round ${number}: ${count(size)} of ${name}</title></rect>`,
      ),
    );
  }
  return html`<${Chart}
    label="Pseudo-labels of each round, by class"
    x=${rounds}
    y=${countAxis(
      "Pseudo-labels",
      stacks.map(({ total }) => total),
    )}
    legend=${[...names].map(
      (name) => html`<${Key} colour=${classColour(graph, name)}>
        <${Name} of=${name} />
      <//>`,
    )}
    figures=${{ items: stacks, columns: COLUMNS, numeric: ["In all"] }}
  >${bars}<//>`;
}
