// The Documents view: the stored documents, newest first, and the export of the store.

import { DialogButton } from "../../components/dialog.js";
import { DocumentList } from "../../components/document-list.js";
import { ExportControls } from "../../components/export-controls.js";
import { EmptyState, Heading, PagedList } from "../../components/feedback.js";
import { Checkbox, SearchField, ThresholdSlider } from "../../components/fields.js";
import { getThreshold, sendRequest } from "../../core/api.js";
import { getDocumentTitle } from "../../core/format.js";
import { useDebouncedValue, usePages } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { buildHref, updateParameters } from "../../core/router.js";
import { DeleteDocumentDialog } from "./delete-dialog.js";

function StoreExport({ parameters }) {
  const { inferred, inverses, review } = parameters;
  const threshold = getThreshold(parameters);
  const requestExport = (format) =>
    sendRequest("GET", "export", { query: { format, threshold, inferred, inverses, review } });
  return html`<section class="panel" aria-label="Export the store">
    <h2 class="panel-header">Export the store</h2>
    <div class="padded stack tight">
      <p class="muted">The facts of all documents, with their sources. Rejected facts are left out.</p>
      <${ThresholdSlider} value=${threshold} onChange=${(value) => updateParameters({ threshold: value })} />
      <${Checkbox} checked=${review} onChange=${(checked) => updateParameters({ review: checked && "accepted" })}>
        Only accepted facts
      <//>
      <${Checkbox} checked=${inferred} onChange=${(checked) => updateParameters({ inferred: checked })}>
        Inferred facts too
      <//>
      <${Checkbox} checked=${inverses} onChange=${(checked) => updateParameters({ inverses: checked })}>
        Inverse and redundant facts too
      <//>
      <${ExportControls} label="Export" requestExport=${requestExport} />
    </div>
  </section>`;
}

export function DocumentListView({ parameters }) {
  const q = useDebouncedValue(parameters.q ?? "").trim();
  const pages = usePages("documents", "documents", { q, order: "newest" });
  const renderDeleteButton = (document) =>
    html`<${DialogButton}
      class="text"
      aria-label=${`Delete ${getDocumentTitle(document)}`}
      Dialog=${DeleteDocumentDialog}
      dialog=${{ document }}
    >
      Delete
    <//>`;
  const empty = q
    ? html`<${EmptyState} title=${`No documents match “${q}”`} />`
    : html`<${EmptyState} title="No documents yet">
      <a href=${buildHref("extract")}>Extract a text</a> and store it.
    <//>`;
  return html`<div class="page stack">
    <${Heading}>Documents<//>
    <div class="columns with-sidebar">
      <div class="stack">
        <${SearchField}
          label="Search the documents"
          value=${parameters.q ?? ""}
          onChange=${(value) => updateParameters({ q: value })}
        />
        <section class="panel" aria-label="Stored documents">
          <${PagedList} pages=${pages} empty=${empty}>
            ${(documents) => html`<${DocumentList}
              documents=${documents}
              searchText=${q}
              renderAction=${renderDeleteButton}
            />`}
          <//>
        </section>
      </div>
      <${StoreExport} parameters=${parameters} />
    </div>
  </div>`;
}
