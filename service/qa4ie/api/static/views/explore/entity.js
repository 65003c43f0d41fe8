// An entity's view: its facts from all documents, its neighbourhood, namesakes and documents.

import { DialogButton } from "../../components/dialog.js";
import { DocumentList } from "../../components/document-list.js";
import { FactDialog } from "../../components/fact-dialog.js";
import { EmptyState, Heading, PagedList, Resource } from "../../components/feedback.js";
import { EntityList } from "../../components/labels.js";
import { buildPath, getJson, getThreshold } from "../../core/api.js";
import { formatCount, formatType } from "../../core/format.js";
import { useDebouncedValue, usePages, useResource } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { EditEntityDialog, MergeDialog, SplitDialog } from "./entity-dialogs.js";
import { EntityFacts } from "./entity-facts.js";
import { Neighbourhood } from "./neighbourhood.js";

const DOCUMENT_PAGE_SIZE = 10;

function KnowledgeBaseLink({ entity }) {
  if (!entity.kb_id) return "not linked";
  const label = `${entity.kb_source} ${entity.kb_id}`;
  if (entity.kb_source !== "wikidata") return label;
  return html`<a href=${buildPath("https://www.wikidata.org/wiki", entity.kb_id)} target="_blank" rel="noreferrer">
    ${label} ↗
  </a>`;
}

function EntityHeader({ entity }) {
  const otherNames = entity.names.filter((name) => name !== entity.name);
  return html`<div class="page-header">
    <div class="grow">
      <${Heading}>${entity.name}<//>
      <p class="muted">
        <span class=${`entity-name type-${entity.type}`}>
          ${formatType(entity)}
        </span> · <${KnowledgeBaseLink} entity=${entity} /> · ${formatCount(entity.document_count, "document")}
        ${otherNames.length > 0 && ` · also ${otherNames.join(", ")}`}
      </p>
    </div>
    <${DialogButton} Dialog=${EditEntityDialog} dialog=${{ entity }}>Rename or link<//>
    <${DialogButton} Dialog=${MergeDialog} dialog=${{ entity }}>Merge<//>
    <${DialogButton} Dialog=${SplitDialog} dialog=${{ entity }} hidden=${entity.document_count < 2}>Split<//>
    <${DialogButton} Dialog=${FactDialog} dialog=${{ subject: entity }} class="primary">Add a fact<//>
  </div>`;
}

function Namesakes({ entity }) {
  const renderMergeButton = (other) =>
    html`<${DialogButton} Dialog=${MergeDialog} dialog=${{ entity, other }}>Merge with this<//>`;
  return html`<section class="panel" aria-label="Namesakes">
    <h2 class="panel-header">Namesakes<span class="muted">Each has its own facts</span></h2>
    <${EntityList} entities=${entity.namesakes} areNamesakes renderAction=${renderMergeButton} />
  </section>`;
}

function EntityDocuments({ entity }) {
  const pages = usePages("documents", "documents", { entity: entity.key, order: "newest", limit: DOCUMENT_PAGE_SIZE });
  return html`<section class="panel" aria-label="Documents">
    <h2 class="panel-header">Documents</h2>
    <${PagedList} pages=${pages} empty=${html`<${EmptyState} title="No document names this entity" />`}>
      ${(documents) => html`<${DocumentList} documents=${documents} />`}
    <//>
  </section>`;
}

function UnknownEntity({ name }) {
  const pages = usePages("entities", "entities", { q: name, limit: 10 });
  return html`<div class="page narrow stack">
    <${Heading}>${name ?? "Entity not found"}<//>
    <p class="notice">No stored document has this entity. Its text may not be stored yet, or it was deleted.</p>
    ${
      name &&
      html`<section class="panel" aria-label="Namesakes">
      <h2 class="panel-header">Stored entities with this or a similar name</h2>
      <${PagedList} pages=${pages} empty=${html`<${EmptyState} title="There are none" />`}>
        ${(entities) => html`<${EntityList} entities=${entities} areNamesakes />`}
      <//>
    </section>`
    }
  </div>`;
}

export function EntityView({ parameters }) {
  const resource = useResource(
    (signal) => getJson(buildPath("entities", parameters.key), {}, signal),
    [parameters.key],
  );
  const query = {
    threshold: useDebouncedValue(getThreshold(parameters)),
    inferred: parameters.inferred,
    valid_at: parameters.valid_at,
  };
  if (resource.error?.type === "unknown-entity") return html`<${UnknownEntity} name=${parameters.name} />`;
  const renderEntity = (entity) => html`
    <${EntityHeader} entity=${entity} />
    <div class="columns">
      <div class="stack">
        ${entity.namesakes.length > 0 && html`<${Namesakes} entity=${entity} />`}
        <${EntityFacts} entity=${entity} query=${query} parameters=${parameters} />
      </div>
      <div class="stack">
        <${Neighbourhood} entity=${entity} query=${query} parameters=${parameters} />
        <${EntityDocuments} entity=${entity} />
      </div>
    </div>
  `;
  return html`<div class="page stack"><${Resource} resource=${resource}>${renderEntity}<//></div>`;
}
