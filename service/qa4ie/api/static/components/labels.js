// Inline descriptions of entities, facts and documents.

import {
  formatCount,
  formatDate,
  formatPercent,
  formatQualifiers,
  formatType,
  getDocumentTitle,
  getDocumentUrl,
} from "../core/format.js";
import { getJson } from "../core/api.js";
import { useResource } from "../core/hooks.js";
import { html } from "../core/html.js";
import { buildHref } from "../core/router.js";

/** A link, unless `isPlain` or the entity is a date or a number. The name finds namesakes if the key is not stored. */
export function EntityName({ entity, isPlain }) {
  const attributes = { class: `entity-name type-${entity.type}`, title: formatType(entity) };
  if (isPlain || !entity.key) return html`<span ...${attributes}>${entity.name}</span>`;
  return html`<a href=${buildHref("entity", { key: entity.key, name: entity.name })} ...${attributes}>
    ${entity.name}
  </a>`;
}

export const formatEntitySummary = (entity) =>
  [
    formatType(entity),
    entity.kb_id,
    entity.description,
    entity.document_count >= 0 && formatCount(entity.document_count, "document"),
  ]
    .filter(Boolean)
    .join(" · ");

/** Quotes an entity's most confident facts, which tell it from its namesakes. */
function DistinguishingFacts({ entityKey }) {
  const { data } = useResource((signal) => getJson("facts", { entity: entityKey, limit: 2 }, signal), [entityKey]);
  const formatEdge = ({ subject, relation, object }) =>
    subject.key === entityKey ? `${relation.label} ${object.name}` : `${subject.name} ${relation.label} ${object.name}`;
  return html`<small>${data?.facts.map(formatEdge).join("; ")}</small>`;
}

export const hasNamesake = (entity, entities) =>
  entities.some(({ key, name }) => name === entity.name && key !== entity.key);

export function EntitySummary({ entity, isAmbiguous }) {
  return html`
    <small>${formatEntitySummary(entity)}</small>
    ${isAmbiguous && entity.document_count > 0 && html`<${DistinguishingFacts} entityKey=${entity.key} />`}
  `;
}

/** `renderAction(entity)` adds a control to each row. */
export function EntityList({ entities, areNamesakes, renderAction }) {
  return html`<ul class="list">
    ${entities.map(
      (entity) => html`<li key=${entity.key} class="row">
        <div class="grow">
          <${EntityName} entity=${entity} />
          <${EntitySummary} entity=${entity} isAmbiguous=${areNamesakes || hasNamesake(entity, entities)} />
        </div>
        ${renderAction?.(entity)}
      </li>`,
    )}
  </ul>`;
}

export function Confidence({ fact }) {
  const isUncalibrated = fact.calibrated === false && !fact.review;
  return html`<span class="confidence" title=${isUncalibrated ? "This confidence is not calibrated" : undefined}>
    <meter value=${fact.confidence} aria-hidden="true"></meter>
    <span class="number">${isUncalibrated && "~"}${formatPercent(fact.confidence)}</span>
  </span>`;
}

/** The qualifiers of each period, and the fact's status. */
export function FactTags({ fact, status = fact.added && fact.review !== "rejected" ? "added" : fact.review }) {
  const periods = (fact.statements ?? [fact.qualifiers]).map(formatQualifiers).filter(Boolean);
  return html`
    ${periods.map((period) => html`<span class="tag">${period}</span>`)}
    ${fact.inferred && html`<span class="tag">inferred</span>`}
    ${status && html`<span class=${`tag ${status}`}>${status}</span>`}
  `;
}

export function FactStatement({ fact, isPlain }) {
  return html`<span class="statement">
    <${EntityName} entity=${fact.subject} isPlain=${isPlain} />${" "}
    <span class="muted">${fact.relation.label}</span>${" "}
    <${EntityName} entity=${fact.object} isPlain=${isPlain} />
  </span>`;
}

export function OriginalLink({ metadata }) {
  const url = getDocumentUrl(metadata);
  return url && html`<a href=${url.href} target="_blank" rel="noreferrer">${url.hostname} ↗</a>`;
}

/** `parameters` are added to the link, to select a fact in the document. */
export function DocumentLabel({ document, parameters }) {
  return html`<span class="document-label">
    <a href=${buildHref("document", { id: document.id, ...parameters })}>${getDocumentTitle(document)}</a>
    <span class="muted">${document.date ? formatDate(document.date) : "undated"}</span>
    <${OriginalLink} metadata=${document.metadata} />
  </span>`;
}
