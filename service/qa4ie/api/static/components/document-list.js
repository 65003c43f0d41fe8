import { formatTimestamp } from "../core/format.js";
import { html } from "../core/html.js";
import { DocumentLabel } from "./labels.js";
import { Quotation } from "./sources.js";

/** `searchText` is emphasized in the snippets. `renderAction(document)` adds a control to each row. */
export function DocumentList({ documents, searchText = "", renderAction }) {
  return html`<ul class="list">
    ${documents.map(
      (document) => html`<li key=${document.id} class="row">
        <div class="grow">
          <${DocumentLabel} document=${document} />
          ${document.snippet && html`<${Quotation} passage=${document.snippet} terms=${searchText.split(/[\s"]+/)} />`}
          <small>Stored ${formatTimestamp(document.stored_at)}</small>
        </div>
        ${renderAction?.(document)}
      </li>`,
    )}
  </ul>`;
}
