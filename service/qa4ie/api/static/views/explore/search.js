// The Explore view: one search over entities and documents.

import { DocumentList } from "../../components/document-list.js";
import { EmptyState, Heading, PagedList } from "../../components/feedback.js";
import { SearchField } from "../../components/fields.js";
import { EntityList } from "../../components/labels.js";
import { useDebouncedValue, usePages } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { buildHref, updateParameters } from "../../core/router.js";

const PAGE_SIZE = 25;

export function SearchView({ parameters }) {
  const q = useDebouncedValue(parameters.q ?? "").trim();
  const entities = usePages("entities", "entities", { q, limit: PAGE_SIZE });
  const documents = usePages("documents", "documents", { q, limit: PAGE_SIZE, order: "newest" });
  const renderEmpty = (noun, hint) =>
    q
      ? html`<${EmptyState} title=${`No ${noun} match “${q}”`}>${hint}<//>`
      : html`<${EmptyState} title=${`No ${noun} yet`}>
        <a href=${buildHref("extract")}>Extract a text</a> and store it.
      <//>`;
  return html`<div class="page stack">
    <${Heading}>Explore<//>
    <${SearchField}
      label="Search entities and documents"
      value=${parameters.q ?? ""}
      onChange=${(value) => updateParameters({ q: value })}
    />
    <div class="columns">
      <section class="panel" aria-label="Entities">
        <h2 class="panel-header">Entities</h2>
        <${PagedList}
          pages=${entities}
          empty=${renderEmpty("entities", "Names match by their start, or by a near spelling.")}
        >
          ${(items) => html`<${EntityList} entities=${items} />`}
        <//>
      </section>
      <section class="panel" aria-label="Documents">
        <h2 class="panel-header">Documents</h2>
        <${PagedList}
          pages=${documents}
          empty=${renderEmpty("documents", "A document must have every word, and each “quoted phrase”.")}
        >
          ${(items) => html`<${DocumentList} documents=${items} searchText=${q} />`}
        <//>
      </section>
    </div>
  </div>`;
}
