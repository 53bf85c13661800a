import { useEffect } from "preact/hooks";
import { graphUrl, screenLink } from "../kit/address.js";
import { request } from "../kit/api.js";
import { Action } from "../kit/controls.js";
import { html } from "../kit/html.js";
import { Card } from "../kit/layout.js";
import { useGet } from "../kit/loading.js";
import { go } from "../kit/router.js";
import { Failure, JobProgress, Notice } from "../kit/states.js";
import { inOwnWords } from "./roles.js";

/**
 * Waits for a worker to store a large upload, and then goes on to Review.
 * @param {{created: Graph, onDiscarded: () => void}} props
 */
export function LoadingGraph({ created, onDiscarded }) {
  /** @type {Loaded<Graph>} */
  const { data: graph = created, error } = useGet(graphUrl(created), { every: () => 1 });
  const isLoaded = graph.counts.nodes > 0;
  useEffect(() => {
    if (isLoaded) go(screenLink(graph, "review"), { replace: true });
  }, [isLoaded]);
  const discard = () => request("DELETE", graphUrl(graph)).then(onDiscarded);
  const hasFailed = graph.error && !isLoaded;
  return html`<${Card} title=${hasFailed ? "The files could not be stored" : "Storing your posts"}>
    ${
      hasFailed
        ? html`<${Notice} tone="error">${inOwnWords(graph.error ?? "")}<//>`
        : html`
          ${graph.jobs.map((job) => html`<${JobProgress} job=${job} />`)}
          <p>Review opens as soon as they are in. If you leave this page, loading goes on.</p>`
    }
    <${Failure} error=${error} />
    <div class="row">
      <${Action} onClick=${discard}>${hasFailed ? "Go back to the files" : "Stop and go back"}<//>
    </div>
  <//>`;
}
