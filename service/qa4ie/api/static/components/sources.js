// The documents and passages that state a stored fact.

import { useState } from "preact/hooks";
import { buildPath, getJson, serviceInfo } from "../core/api.js";
import { formatCount, formatPercent, hasTitle } from "../core/format.js";
import { usePages, useResource } from "../core/hooks.js";
import { html } from "../core/html.js";
import { PagedList } from "./feedback.js";
import { DocumentLabel } from "./labels.js";

/** Quotes a passage, and emphasizes the occurrences of `terms`. */
export function Quotation({ passage, terms }) {
  if (passage.text === null) return null;
  const alternatives = terms
    .filter(Boolean)
    .toSorted((a, b) => b.length - a.length)
    .map(RegExp.escape);
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])(${alternatives.join("|")})(?![\\p{L}\\p{N}])`, "iu");
  const parts = alternatives.length ? passage.text.split(pattern) : [passage.text];
  return html`<blockquote>
    ${parts.map((part, index) => (index % 2 ? html`<mark>${part}</mark>` : part))}
    ${passage.page && html`<span class="tag">page ${passage.page}</span>`}
  </blockquote>`;
}

export function Evidence({ fact, passages = fact.evidence }) {
  return passages.map(
    (passage) => html`<${Quotation} passage=${passage} terms=${[fact.subject.name, fact.object.name]} />`,
  );
}

/** A source has no text, so a document without a title is fetched for its first words. */
function SourceLabel({ source, parameters }) {
  const document = { ...source, id: source.document };
  const loadText = async (signal) =>
    hasTitle(document) ? null : (await getJson(buildPath("documents", document.id), { threshold: 1 }, signal)).text;
  const text = useResource(loadText, [document.id], { isLive: false }).data;
  return html`<${DocumentLabel} document=${{ ...document, text }} parameters=${parameters} />`;
}

function SourceList({ fact, sources }) {
  const getLinkParameters = ({ confidence, inferred }) => ({
    fact: fact.id,
    inferred,
    threshold: confidence < serviceInfo.value.threshold && Math.floor(confidence * 100) / 100,
  });
  return html`<ul class="sources">
    ${sources.map(
      (source) => html`<li key=${source.document}>
        <${Evidence} fact=${fact} passages=${source.evidence} />
        <div class="row">
          <${SourceLabel} source=${source} parameters=${getLinkParameters(source)} />
          ${fact.source_count > 1 && html`<span class="muted number">${formatPercent(source.confidence)}</span>`}
        </div>
      </li>`,
    )}
  </ul>`;
}

function AllSources({ fact, query }) {
  const pages = usePages(buildPath("facts", fact.id), "sources", query);
  return html`<${PagedList} pages=${pages}>${(sources) => html`<${SourceList} fact=${fact} sources=${sources} />`}<//>`;
}

/** `query` has the `threshold` and `inferred` with which the fact was listed. */
export function Sources({ fact, query }) {
  const [showsAll, setShowsAll] = useState(false);
  if (!fact.sources.length) return html`<p class="muted">No stored document states this fact.</p>`;
  return html`
    ${
      showsAll
        ? html`<${AllSources}
      fact=${fact}
      query=${query}
    />`
        : html`<${SourceList} fact=${fact} sources=${fact.sources} />`
    }
    ${
      fact.source_count > fact.sources.length &&
      html`<button type="button" class="text" onClick=${() => setShowsAll(!showsAll)}>
      ${showsAll ? "Show fewer sources" : `Show all ${formatCount(fact.source_count, "source")}`}
    </button>`
    }
  `;
}
