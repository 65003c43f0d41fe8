// The form that adds a fact, or replaces one.

import { getJson } from "../core/api.js";
import { useResource } from "../core/hooks.js";
import { html } from "../core/html.js";
import { saveFact } from "../state/corrections.js";
import { getFormDraft, setDraft } from "../state/drafts.js";
import { FormDialog } from "./dialog.js";
import { EntityPicker } from "./entity-picker.js";
import { ErrorNotice } from "./feedback.js";
import { Checkbox, DateField, SelectField, TextField } from "./fields.js";

const OBJECT_KINDS = [
  ["entity", "Entity"],
  ["TIME", "Date"],
  ["NUM", "Number"],
  ["VALUE", "Term"],
];

/** Returns the options of a select that has every relation. */
export function useRelationOptions() {
  const { data, error } = useResource((signal) => getJson("ontology/relations", {}, signal), [], { isLive: false });
  const options = (data?.relations ?? []).map(({ id, label }) => [id, label]).sort((a, b) => a[1].localeCompare(b[1]));
  return { options, error };
}

function getInitialFields({ subject = null, relation, object = null, qualifiers = {} }) {
  const isLiteral = object && !object.key;
  return {
    subject,
    relation: relation?.id ?? "",
    objectKind: isLiteral ? object.type : "entity",
    object: isLiteral ? null : object,
    value: isLiteral ? String(object.value ?? "") : "",
    unit: object?.unit ?? "",
    start: qualifiers.start_time ?? "",
    end: qualifiers.end_time ?? "",
    point: qualifiers.point_in_time ?? "",
    amount: String(qualifiers.amount?.value ?? ""),
    currency: qualifiers.amount?.unit ?? "",
    former: qualifiers.former ?? false,
    note: "",
  };
}

function buildBody(fields) {
  const literal =
    fields.objectKind === "NUM"
      ? { value: Number(fields.value), unit: fields.unit.trim() || null }
      : { value: fields.value };
  return {
    subject: fields.subject.key,
    relation: fields.relation,
    object: fields.objectKind === "entity" ? fields.object.key : literal,
    qualifiers: {
      start_time: fields.start || null,
      end_time: fields.end || null,
      point_in_time: fields.point || null,
      amount: fields.amount ? { value: Number(fields.amount), unit: fields.currency.toUpperCase() || null } : null,
      former: fields.former,
    },
    note: fields.note || null,
  };
}

function ObjectFields({ kind, bind }) {
  if (kind === "entity") return html`<${EntityPicker} label="Object" required ...${bind("object")} />`;
  if (kind === "TIME") return html`<${DateField} label="Object" required ...${bind("value")} />`;
  if (kind === "VALUE")
    return html`<${TextField} label="Object" required placeholder="physicist" ...${bind("value")} />`;
  return html`
    <${TextField} label="Object" type="number" step="any" required ...${bind("value")} />
    <${TextField} label="Unit" ...${bind("unit")} />
  `;
}

/** Edits `fact`, or without it adds one, optionally about `subject`. */
export function FactDialog({ fact, subject, onSaved, onClose }) {
  const draftName = `fact:${fact?.id ?? subject?.key ?? ""}`;
  const [fields, updateFields] = getFormDraft(draftName, getInitialFields(fact ?? { subject }));
  const bind = (name) => ({ value: fields[name], onChange: (value) => updateFields({ [name]: value }) });
  const relations = useRelationOptions();
  const submit = async () => {
    await saveFact(buildBody(fields), fact);
    onSaved?.();
  };
  const close = () => {
    setDraft(draftName, null);
    onClose();
  };
  return html`<${FormDialog}
    title=${fact ? "Edit fact" : "Add a fact"}
    submitLabel="Save"
    onSubmit=${submit}
    onClose=${close}
  >
    <${EntityPicker} label="Subject" required ...${bind("subject")} />
    <${SelectField}
      label="Relation"
      required
      options=${[["", "Choose a relation"], ...relations.options]}
      ...${bind("relation")}
    />
    <${ErrorNotice} error=${relations.error} />
    <div class="field-row">
      <${SelectField} label="Kind of object" class="narrow" options=${OBJECT_KINDS} ...${bind("objectKind")} />
      <${ObjectFields} kind=${fields.objectKind} bind=${bind} />
    </div>
    <div class="field-row">
      <${DateField} label="From" ...${bind("start")} />
      <${DateField} label="Until" ...${bind("end")} />
      <${DateField} label="On" ...${bind("point")} />
    </div>
    <div class="field-row">
      <${TextField} label="Amount" type="number" step="any" ...${bind("amount")} />
      <${TextField}
        label="Currency"
        placeholder="USD"
        pattern="[A-Za-z]{3}"
        title="A three-letter code, such as USD"
        ...${bind("currency")}
      />
    </div>
    <${Checkbox} checked=${fields.former} onChange=${bind("former").onChange}>No longer holds<//>
    <${TextField} label="Note" ...${bind("note")} />
    ${
      fact &&
      html`<p class="muted">
      Another subject, relation or object rejects the original fact. Other dates are added to its periods.
    </p>`
    }
  <//>`;
}
