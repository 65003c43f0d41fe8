// The facts of one document as the page shows them: triples whose subject and object are whole entities.

import { formatType } from "./format.js";

const SORT_KEYS = {
  subject: (fact) => fact.subject.name,
  relation: (fact) => fact.relation.label,
  object: (fact) => fact.object.name,
  confidence: (fact) => fact.confidence,
};
const COLLATOR = new Intl.Collator("en", { numeric: true });

export const DEFAULT_SORT = "-confidence";

/** Dates and numbers have no key. */
export const getEntityId = (entity) => entity.key ?? `${entity.type}:${entity.value ?? entity.name}`;

/** Gives each triple its entities, and an id that does not depend on the other triples' confidences. */
export function resolveTriples({ entities, triples }, idPrefix = "") {
  const counts = new Map();
  return triples.map((triple) => {
    const id = `${idPrefix}${triple.subject.entity}.${triple.relation.id}.${triple.object.entity}`;
    counts.set(id, (counts.get(id) ?? 0) + 1);
    const ends = { subject: entities[triple.subject.entity], object: entities[triple.object.entity] };
    return { ...triple, ...ends, id: `${id}.${counts.get(id)}` };
  });
}

export function filterFacts(facts, { threshold, inferred, relation, entity, type }) {
  return facts.filter((fact) => {
    const ends = [fact.subject, fact.object];
    return (
      fact.confidence >= threshold &&
      (inferred || !fact.inferred) &&
      (!relation || fact.relation.id === relation) &&
      (!entity || ends.some((end) => getEntityId(end) === entity)) &&
      (!type || ends.some((end) => formatType(end) === type))
    );
  });
}

/** `sort` is a column name, prefixed with "-" for descending order. */
export function sortFacts(facts, sort) {
  const column = sort.replace(/^-/, "");
  const getKey = Object.hasOwn(SORT_KEYS, column) ? SORT_KEYS[column] : SORT_KEYS.confidence;
  const compare = (a, b) => (typeof a === "number" ? a - b : COLLATOR.compare(a, b));
  return facts.toSorted((a, b) => compare(getKey(a), getKey(b)) * (sort === column ? 1 : -1));
}

/** The inverse of `resolveTriples`: returns a response with only `facts`, for POST /export. */
export function buildExportResponse({ id, stored, metadata, date, versions }, facts) {
  const entities = [...new Set(facts.flatMap((fact) => [fact.subject, fact.object]))];
  const indexes = new Map(entities.map((entity, index) => [entity, index]));
  const buildReference = (entity) => {
    const { key, name, kb_id, value } = entity;
    return { entity: indexes.get(entity), key, name, kb_id, value };
  };
  const triples = facts.map(({ id, storedFact, ...fact }) => ({
    ...fact,
    subject: buildReference(fact.subject),
    object: buildReference(fact.object),
  }));
  return {
    id,
    stored,
    metadata,
    date,
    versions,
    warnings: [],
    triples,
    entities: entities.map((entity) => ({ ...entity, mentions: [] })),
  };
}
