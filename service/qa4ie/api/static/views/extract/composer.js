// The form that takes a text or files.

import { useRef, useState } from "preact/hooks";
import { ErrorNotice, Heading } from "../../components/feedback.js";
import { DateField, handleSubmit, TextField } from "../../components/fields.js";
import { EXAMPLES } from "../../core/examples.js";
import { html } from "../../core/html.js";
import { buildHref, navigate } from "../../core/router.js";
import { getDraft, getFormDraft, setDraft } from "../../state/drafts.js";
import { addFile, addText, getEditDraftName, isStored, items } from "../../state/workspace.js";

const DRAFT_NAME = "new-text";
const EMPTY_FIELDS = { text: "", title: "", date: "" };

export const hasSameFields = (first, second) => Object.keys(EMPTY_FIELDS).every((name) => first[name] === second[name]);

/** Clears the form only if the workspace has its content, so that no typed text is lost. */
export function discardExtractedDraft() {
  const draft = getDraft(DRAFT_NAME);
  if (draft && items.value.some(({ input }) => hasSameFields(input, draft))) setDraft(DRAFT_NAME, null);
}

export async function addFiles(files) {
  for (const [index, file] of files.entries()) {
    const item = await addFile(file);
    if (index === 0) navigate("extract", { item });
  }
}

function FileButton() {
  const input = useRef();
  const handleChange = async ({ target }) => {
    await addFiles([...target.files]);
    target.value = "";
  };
  return html`
    <button type="button" onClick=${() => input.current.click()}>Choose files</button>
    <input ref=${input} type="file" multiple hidden onChange=${handleChange} />
  `;
}

function ExampleButtons() {
  const extractExample = (title, text) => navigate("extract", { item: addText({ ...EMPTY_FIELDS, title, text }) });
  return html`<div class="row compact push" role="group" aria-label="Examples">
    <span class="muted">Examples</span>
    ${Object.entries(EXAMPLES).map(
      ([title, text]) => html`<button
      type="button"
      class="text"
      onClick=${() => extractExample(title, text)}
    >
      ${title}
    </button>`,
    )}
  </div>`;
}

/** With `editedItem`, it starts from that item's text and adds a new item. */
export function Composer({ editedItem }) {
  const draftName = editedItem ? getEditDraftName(editedItem.id) : DRAFT_NAME;
  const [fields, updateFields] = getFormDraft(draftName, editedItem?.input ?? EMPTY_FIELDS);
  const [error, setError] = useState();
  const bind = (name) => ({ value: fields[name], onChange: (value) => updateFields({ [name]: value }) });
  const submit = () => {
    if (!fields.text.trim()) return setError(new Error("Paste some text first, or choose files or an example."));
    navigate("extract", { item: addText(fields) });
    if (editedItem) setDraft(draftName, null);
  };
  const handleKey = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.requestSubmit();
  const originalLocation = editedItem && isStored(editedItem) ? "the workspace and the store" : "the workspace";
  const editHint = `The edited text becomes a new result. The original stays in ${originalLocation}.`;

  return html`<form class="stack composer" onSubmit=${handleSubmit(submit)} onKeyDown=${handleKey}>
    <div>
      <${Heading}>${editedItem ? "Edit text" : "Extract facts"}<//>
      <p class="muted">${editedItem ? editHint : "Nothing enters the store until you press Store."}</p>
    </div>
    <div class="panel padded stack">
      <${TextField}
        label="Text"
        rows="12"
        class="grow"
        placeholder="Paste English text, or drop PDF, Word, HTML, Markdown, CSV or Excel files anywhere on this page."
        ...${bind("text")}
      />
      <div class="field-row">
        <${TextField}
          label="Title"
          maxlength="300"
          hint="Optional. Names this source in the store."
          ...${bind("title")}
        />
        <${DateField} label="Date" hint="Optional. Resolves “last year” and “on Thursday”." ...${bind("date")} />
      </div>
      <${ErrorNotice} error=${error} />
      <div class="row">
        <button class="primary" title="Ctrl+Enter">Find facts</button>
        ${
          editedItem
            ? html`<a
              class="button"
              href=${buildHref("extract", { item: editedItem.id })}
              onClick=${() => setDraft(draftName, null)}
            >
              Discard edits
            </a>`
            : html`<${FileButton} /><${ExampleButtons} />`
        }
      </div>
    </div>
  </form>`;
}
