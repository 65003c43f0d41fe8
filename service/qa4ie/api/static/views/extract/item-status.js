// An item that has no result: its progress, or its error and the means to retry.

import { DialogButton } from "../../components/dialog.js";
import { ErrorNotice, Heading } from "../../components/feedback.js";
import { handleSubmit, SelectField, TextField } from "../../components/fields.js";
import { html } from "../../core/html.js";
import { buildHref } from "../../core/router.js";
import { getFormDraft } from "../../state/drafts.js";
import { isPending, retryItem, stopItems } from "../../state/workspace.js";
import { RemoveDialog } from "./item-list.js";

const FORMAT_LABELS = {
  "": "Detect",
  text: "Plain text",
  markdown: "Markdown",
  html: "HTML",
  pdf: "PDF",
  docx: "Word",
  csv: "CSV or TSV",
  xlsx: "Excel",
  jsonl: "JSON Lines",
  json: "JSON",
};

/** The options with which a file is read, and a button that reads it again. */
export function FileOptionsForm({ item }) {
  const [options, updateOptions] = getFormDraft(`file-options:${item.id}`, item.input.options);
  const bind = (name) => ({ value: options[name] ?? "", onChange: (value) => updateOptions({ [name]: value }) });
  return html`<form class="stack" onSubmit=${handleSubmit(() => retryItem(item.id, options))}>
    <div class="field-row">
      <${SelectField} label="Format" options=${Object.entries(FORMAT_LABELS)} ...${bind("input_format")} />
      <${TextField} label="Encoding" placeholder="utf-8" ...${bind("encoding")} />
      <${TextField} label="Text column" placeholder="text" ...${bind("text_column")} />
      <${TextField} label="Id column" placeholder="id" ...${bind("id_column")} />
      <${TextField} label="Sheet" ...${bind("sheet")} />
      <${TextField}
        label="Collection"
        title="Rows replace the stored rows with the same id in the same collection"
        ...${bind("collection")}
      />
    </div>
    <div class="row"><button class="primary">Read the file again</button></div>
  </form>`;
}

export function ItemStatus({ item }) {
  const { file, text } = item.input;
  const renderFailure = () => html`
    <${ErrorNotice} error=${item.error} />
    ${item.status === "stopped" && html`<p>The extraction was stopped.</p>`}
    ${file && html`<${FileOptionsForm} item=${item} />`}
    ${
      text &&
      html`<div class="row">
      <button type="button" class="primary" onClick=${() => retryItem(item.id)}>Try again</button>
      <a class="button" href=${buildHref("extract", { item: item.id, edit: true })}>Edit text</a>
    </div>`
    }
  `;
  const renderProgress = () => html`<div class="row">
    <span role="status">${item.status === "queued" ? "Waiting for the earlier items…" : "Extracting facts…"}</span>
    <progress class="grow" aria-label="Extraction"></progress>
    <button type="button" onClick=${() => stopItems([item.id])}>Stop</button>
  </div>`;
  return html`<div class="stack">
    <div class="page-header">
      <div class="grow"><${Heading}>${item.name}<//></div>
      <${DialogButton} Dialog=${RemoveDialog} dialog=${{ removedItems: [item] }}>Remove<//>
    </div>
    <div class="panel padded stack">${isPending(item) ? renderProgress() : renderFailure()}</div>
  </div>`;
}
