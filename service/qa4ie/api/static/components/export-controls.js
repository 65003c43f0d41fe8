import { html } from "../core/html.js";
import { getDraft, setDraft } from "../state/drafts.js";
import { ActionButton, SelectField } from "./fields.js";

const FORMAT_LABELS = {
  csv: "CSV",
  jsonl: "JSON Lines",
  turtle: "Turtle",
  ntriples: "N-Triples",
  jsonld: "JSON-LD",
  neo4j: "Neo4j import",
};
const OBJECT_URL_TIMEOUT_MILLISECONDS = 60_000;

// A plain link could not send the API key, or report a failure.
async function saveResponse(response) {
  const [, fileName] = response.headers.get("Content-Disposition").match(/filename="(.+)"/);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_TIMEOUT_MILLISECONDS);
}

/** `requestExport(format)` returns the response to download. */
export function ExportControls({ label, title, requestExport }) {
  const format = getDraft("export-format") ?? "csv";
  return html`<div class="button-group">
    <${SelectField}
      label="Export format"
      isLabelHidden
      options=${Object.entries(FORMAT_LABELS)}
      value=${format}
      onChange=${(value) => setDraft("export-format", value)}
    />
    <${ActionButton}
      title=${title}
      pendingLabel="Exporting…"
      action=${async () => saveResponse(await requestExport(format))}
    >
      ${label}
    <//>
  </div>`;
}
