// A stored document's view: its text and facts, which can be reviewed in place.

import { DialogButton } from "../../components/dialog.js";
import { ExportControls } from "../../components/export-controls.js";
import { EmptyState, Heading, Resource } from "../../components/feedback.js";
import { OriginalLink } from "../../components/labels.js";
import { getFilters, Reader } from "../../components/reader/reader.js";
import { buildPath, getJson, getMinimumThreshold, sendRequest, serviceInfo } from "../../core/api.js";
import { buildExportResponse, filterFacts, getEntityId, resolveTriples } from "../../core/facts.js";
import { formatDate, formatTimestamp, getDocumentTitle } from "../../core/format.js";
import { useResource } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { buildHref, navigate } from "../../core/router.js";
import { DeleteDocumentDialog } from "./delete-dialog.js";

// The store identifies a catalogue entry by the Wikidata entity that it is the same as.
const getStoreId = (entity) => (entity.same_as ? `wikidata:${entity.same_as}` : getEntityId(entity));

const getTripleKey = (subject, relation, object) =>
  JSON.stringify([getStoreId(subject), relation.id, getStoreId(object)]);

async function listStoredFacts(query, signal) {
  const facts = [];
  let cursor;
  do {
    const page = await getJson("facts", { ...query, cursor, limit: serviceInfo.value.limits.page_items }, signal);
    facts.push(...page.facts);
    cursor = page.next;
  } while (cursor);
  return facts;
}

/** A document's triples have no ids or reviews, so each is paired with its `storedFact`. */
async function loadDocument(id, signal) {
  const query = { threshold: getMinimumThreshold(), inferred: true };
  const [document, storedFacts] = await Promise.all([
    getJson(buildPath("documents", id), query, signal),
    listStoredFacts({ ...query, document: id, inverses: true }, signal),
  ]);
  const byKey = new Map(storedFacts.map((fact) => [getTripleKey(fact.subject, fact.relation, fact.object), fact]));
  const findStoredFact = ({ subject, relation, object }) => {
    const fact = byKey.get(getTripleKey(subject, relation, object));
    return fact && { ...fact, id: fact.id.replace(/-inverse$/, "") };
  };
  return { document, facts: resolveTriples(document).map((fact) => ({ ...fact, storedFact: findStoredFact(fact) })) };
}

function Metadata({ document }) {
  const formatValue = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return html`<details class="metadata">
    <summary>
      ${document.date ? formatDate(document.date) : "Undated"} · stored ${formatTimestamp(document.stored_at)}
    </summary>
    <dl>
      ${[["document id", document.id], ...Object.entries(document.metadata)].map(
        ([name, value]) => html`<dt>
        ${name}
      </dt><dd>${formatValue(value)}</dd>`,
      )}
    </dl>
  </details>`;
}

export function DocumentView({ parameters }) {
  const resource = useResource((signal) => loadDocument(parameters.id, signal), [parameters.id]);
  if (resource.error?.type === "unknown-document") {
    return html`<div class="page stack">
      <${Heading}>Document not found<//>
      <${EmptyState} title="No stored document has this address">
        It may have been deleted. <a href=${buildHref("documents")}>See all documents</a>.
      <//>
    </div>`;
  }
  const renderDocument = ({ document, facts }) => {
    const title = getDocumentTitle(document);
    const requestExport = (format) => {
      const response = buildExportResponse(
        { ...document, stored: "unchanged" },
        filterFacts(facts, getFilters(parameters)),
      );
      return sendRequest("POST", "export", { body: [response], query: { format } });
    };
    return html`
      <div class="page-header">
        <div class="grow"><${Heading}>${title}<//></div>
        <${OriginalLink} metadata=${document.metadata} />
        <a class="button" href=${buildHref("review", { document: document.id, title })}>Review its facts</a>
        <${ExportControls}
          label="Download"
          title="Downloads the facts that pass the filters"
          requestExport=${requestExport}
        />
        <${DialogButton}
          Dialog=${DeleteDocumentDialog}
          dialog=${{ document, onDeleted: () => navigate("documents", {}, { replace: true }) }}
        >
          Delete
        <//>
      </div>
      <${Metadata} document=${document} />
      <${Reader} document=${document} facts=${facts} parameters=${parameters} />
    `;
  };
  return html`<div class="page fill stack tight"><${Resource} resource=${resource}>${renderDocument}<//></div>`;
}
