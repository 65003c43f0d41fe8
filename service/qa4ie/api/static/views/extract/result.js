// An extracted item: its text and facts, with the actions that store and download them.

import { useMemo } from "preact/hooks";
import { DialogButton } from "../../components/dialog.js";
import { ExportControls } from "../../components/export-controls.js";
import { Heading } from "../../components/feedback.js";
import { SelectField } from "../../components/fields.js";
import { getFilters, Reader } from "../../components/reader/reader.js";
import { getMinimumThreshold, sendRequest, serviceInfo } from "../../core/api.js";
import { rewriteDetail } from "../../core/errors.js";
import { buildExportResponse, DEFAULT_SORT, filterFacts, resolveTriples, sortFacts } from "../../core/facts.js";
import { abbreviateText, formatCount, formatPercent } from "../../core/format.js";
import { html } from "../../core/html.js";
import { buildHref, updateParameters } from "../../core/router.js";
import { getDraft } from "../../state/drafts.js";
import { showError, showMessage } from "../../state/notifications.js";
import { getEditDraftName, isStored, storeItem, storingIds } from "../../state/workspace.js";
import { hasSameFields } from "./composer.js";
import { RemoveDialog } from "./item-list.js";
import { FileOptionsForm } from "./item-status.js";
import { buildAnswerGroups, QuestionForm } from "./questions.js";

const MAX_LISTED_ROW_ERRORS = 20;

/** States each way in which the stored document differs, or would differ, from the one on screen. */
function StorageNote({ item, document, factCount, hiddenCount }) {
  const hasStored = isStored(item);
  const draft = getDraft(getEditDraftName(item.id));
  const rows = item.documents.length > 1 ? `${formatCount(item.documents.length, "row")} with ` : "";
  const sentences = [
    `${hasStored ? "Stored:" : "Store saves"} ${rows}${formatCount(factCount, "fact")}` +
      (hiddenCount ? `, including ${hiddenCount.toLocaleString("en")} that the filters hide.` : "."),
    !serviceInfo.value.store.keeps_text && "This store keeps no text.",
    Object.values(item.answers).flat().length > 0 &&
      "Answers to a question are stored only if you save it as a relation, and then store.",
    draft &&
      !hasSameFields(draft, item.input) &&
      "Your edits to the text are not extracted yet, so they are not stored.",
  ];
  return html`<p
    class="muted storage-note"
    title=${`The store keeps facts from ${formatPercent(getMinimumThreshold())} confidence.`}
  >
    ${sentences.filter(Boolean).join(" ")}${" "}
    ${
      document.stored !== "no" &&
      html`<a href=${buildHref("document", { id: document.id })}>
      Open the stored document
    </a>`
    }
  </p>`;
}

function Warnings({ item, document }) {
  const hasEarlierUpload = document.warnings.some(({ code }) => code === "earlier-upload");
  return html`
    ${document.warnings.map(({ detail }) => html`<p class="notice">${rewriteDetail(detail)}</p>`)}
    ${
      (item.rowErrors.length > 0 || hasEarlierUpload) &&
      html`<details class="notice">
      <summary>
        ${item.rowErrors.length ? `${formatCount(item.rowErrors.length, "row")} could not be read` : "File options"}
      </summary>
      <ul>${item.rowErrors.slice(0, MAX_LISTED_ROW_ERRORS).map((detail) => html`<li>${detail}</li>`)}</ul>
      <${FileOptionsForm} item=${item} />
    </details>`
    }
  `;
}

function StoreButton({ item }) {
  const isStoring = storingIds.value.includes(item.id);
  const store = () => isStoring || storeItem(item.id).then(() => showMessage(`Stored “${item.name}”.`), showError);
  return html`<button type="button" class=${!isStored(item) && "primary"} aria-disabled=${isStoring} onClick=${store}>
    ${isStoring ? "Storing…" : isStored(item) ? "Store again" : "Store"}
  </button>`;
}

export function ItemResult({ item, parameters }) {
  const row = Object.hasOwn(item.documents, Number(parameters.row)) ? Number(parameters.row) : 0;
  const document = item.documents[row];
  const factsByRow = useMemo(() => item.documents.map((response) => resolveTriples(response)), [item.documents]);
  const filters = getFilters(parameters);
  const factCount = factsByRow.flat().length;

  const requestExport = (format) => {
    const body = item.documents.map((response, index) => {
      const answers = buildAnswerGroups(item, index, filters.threshold).flatMap((group) => group.facts);
      return buildExportResponse(response, [
        ...answers,
        ...sortFacts(filterFacts(factsByRow[index], filters), parameters.sort ?? DEFAULT_SORT),
      ]);
    });
    return sendRequest("POST", "export", { body, query: { format } });
  };
  const selectRow = (value) => updateParameters({ row: value, fact: null, entity: null, relation: null, type: null });

  return html`<div class="stack tight">
    <div class="page-header">
      <div class="grow"><${Heading}>${item.name}<//></div>
      ${
        item.documents.length > 1 &&
        html`<${SelectField}
          label="Row"
          isLabelHidden
          class="row-select"
          value=${row}
          onChange=${selectRow}
          options=${item.documents.map(({ text }, index) => [index, `Row ${index + 1}: ${abbreviateText(text)}`])}
        />`
      }
      ${
        item.input.text &&
        html`<a class="button" href=${buildHref("extract", { item: item.id, edit: true })}>
        Edit text
      </a>`
      }
      <${DialogButton} Dialog=${RemoveDialog} dialog=${{ removedItems: [item] }}>Remove<//>
      <${ExportControls}
        label="Download"
        title="Downloads the facts that pass the filters, and the answers"
        requestExport=${requestExport}
      />
      <${StoreButton} item=${item} />
    </div>
    <${StorageNote}
      item=${item}
      document=${document}
      factCount=${factCount}
      hiddenCount=${factCount - filterFacts(factsByRow.flat(), filters).length}
    />
    <${Warnings} item=${item} document=${document} />
    <${Reader}
      key=${row} document=${document} facts=${factsByRow[row]} parameters=${parameters}
      answerGroups=${buildAnswerGroups(item, row, filters.threshold)} footer=${html`<${QuestionForm}
        item=${item}
        row=${row}
      />`}
    />
  </div>`;
}
