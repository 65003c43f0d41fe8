// The form of one definition, beside its trial on a text.

import { useRef } from "preact/hooks";
import { ErrorNotice } from "../../components/feedback.js";
import { Checkbox, handleSubmit } from "../../components/fields.js";
import { buildPath, writeStore } from "../../core/api.js";
import { useAction } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { buildSchemaId } from "../../core/questions.js";
import { updateParameters } from "../../core/router.js";
import { getFormDraft, setDraft } from "../../state/drafts.js";
import { showMessage } from "../../state/notifications.js";
import { getTrialText, TrialResults, TrialText } from "./trial.js";

export const getDefinitionDraftName = (kind, saved) => `${kind.path}:${saved?.id ?? ""}`;

/** Edits `saved`, or without it writes a new definition. `itemId` selects the workspace item to try it on. */
export function DefinitionEditor({ kind, saved, entityTypes, itemId }) {
  const draftName = getDefinitionDraftName(kind, saved);
  const [fields, updateFields] = getFormDraft(draftName, saved ?? kind.emptyFields);
  const form = useRef();
  const results = useRef();
  const body = kind.buildBody(fields);
  const text = getTrialText(itemId);
  const resetForm = () => {
    setDraft(draftName, null);
    updateParameters({ edit: null });
  };
  const trial = useAction(async () => {
    if (!text.trim()) throw new Error("Enter a text to try it on.");
    updateFields({ trial: await kind.runTrial(body, text.toWellFormed()) });
    requestAnimationFrame(() =>
      results.current?.querySelector("li, .empty-state")?.scrollIntoView({ block: "nearest" }),
    );
  });
  const saving = useAction(async () => {
    if (!form.current.reportValidity()) return;
    const id = saved?.id ?? buildSchemaId(body.label);
    if (!id || !body.label) throw new Error("Name: enter at least one letter or digit.");
    await (saved
      ? writeStore("PUT", buildPath(kind.path, id), { body })
      : writeStore("POST", kind.path, { body: { ...body, id } }));
    showMessage(`Saved “${body.label}”. It applies to what you extract or store from now on.`);
    resetForm();
  });

  return html`<div class="columns">
    <form ref=${form} class="panel" aria-label="Definition" onSubmit=${handleSubmit(trial.run)}>
      <h2 class="panel-header">${saved ? `Edit “${saved.label}”` : `New ${kind.noun}`}</h2>
      <div class="padded stack">
        <${kind.Fields} fields=${fields} updateFields=${updateFields} entityTypes=${entityTypes} />
        <${Checkbox} checked=${fields.default} onChange=${(checked) => updateFields({ default: checked })}>
          Extract it from every text
        <//>
        <${ErrorNotice} error=${saving.error} />
        <div class="row">
          <button aria-disabled=${trial.isPending}>${trial.isPending ? "Trying…" : "Try it"}</button>
          <button type="button" class="primary" aria-disabled=${saving.isPending} onClick=${saving.run}>Save</button>
          <button type="button" class="text" onClick=${resetForm}>${saved ? "Cancel" : "Clear"}</button>
        </div>
      </div>
    </form>
    <section class="panel" aria-label="Trial">
      <${TrialText} itemId=${itemId} />
      <div ref=${results} aria-live="polite">
        ${trial.error ? html`<${ErrorNotice} error=${trial.error} />` : html`<${TrialResults} trial=${fields.trial} />`}
      </div>
    </section>
  </div>`;
}
