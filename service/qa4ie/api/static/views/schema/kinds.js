// What differs between the two kinds of definition: relations and entity types.

import { CheckboxGroup, TextField } from "../../components/fields.js";
import { previewExtraction } from "../../core/api.js";
import { resolveTriples } from "../../core/facts.js";
import { TYPE_LABELS } from "../../core/format.js";
import { html } from "../../core/html.js";
import { SUBJECT } from "../../core/questions.js";

const LITERAL_TYPES = ["TIME", "NUM"];
// A saved definition's id cannot be redefined in a request.
const TRIAL_ID = "qa4ie_trial";

const OBJECT_TYPES = Object.keys(TYPE_LABELS);
const SUBJECT_TYPES = OBJECT_TYPES.filter((type) => !LITERAL_TYPES.includes(type));

function RelationFields({ fields, updateFields, entityTypes }) {
  const bind = (name) => ({ value: fields[name], onChange: (value) => updateFields({ [name]: value }) });
  const renderTypes = (legend, name, builtInTypes) => {
    const types = new Set([...builtInTypes, ...entityTypes.map(({ id }) => id), ...fields[name]]);
    const options = [...types].map((type) => [type, OBJECT_TYPES.includes(type) ? TYPE_LABELS[type] : type]);
    return html`<${CheckboxGroup}
      legend=${legend}
      options=${options}
      values=${fields[name]}
      onChange=${bind(name).onChange}
    />`;
  };
  return html`
    <${TextField}
      label="Question"
      required
      placeholder=${`Who advises ${SUBJECT}?`}
      hint=${`Write ${SUBJECT} where the entity's name goes.`}
      ...${bind("question")}
    />
    <${TextField}
      label="Name"
      placeholder="advised by"
      hint="Shown between the subject and the answer."
      ...${bind("label")}
    />
    ${renderTypes("Subject types (any, if none is checked)", "subjects", SUBJECT_TYPES)}
    ${renderTypes("Object types (any, if none is checked)", "objects", OBJECT_TYPES)}
  `;
}

function EntityTypeFields({ fields, updateFields }) {
  return html`<${TextField}
    label="Name"
    required
    maxlength="100"
    placeholder="drug or chemical"
    hint="A few words that describe what to find."
    value=${fields.label}
    onChange=${(label) => updateFields({ label })}
  />`;
}

const RELATION = {
  noun: "relation",
  tabLabel: "Relations",
  path: "ontology/relations",
  listField: "relations",
  emptyFields: { label: "", question: "", subjects: [], objects: [], default: true },
  Fields: RelationFields,
  buildBody: ({ label, question, subjects, objects, default: isDefault }) => ({
    label: label.trim(),
    question: question.trim(),
    subjects: subjects.length ? subjects : undefined,
    objects: objects.length ? objects : undefined,
    default: isDefault,
  }),
  async runTrial(body, text) {
    const relation = { ...body, id: TRIAL_ID, label: body.label || body.question.replace(SUBJECT, "…") };
    return { facts: resolveTriples(await previewExtraction({ text, relations: [relation] })) };
  },
};

const ENTITY_TYPE = {
  noun: "entity type",
  tabLabel: "Entity types",
  path: "ontology/entity-types",
  listField: "entity_types",
  emptyFields: { label: "", default: true },
  Fields: EntityTypeFields,
  buildBody: ({ label, default: isDefault }) => ({ label: label.trim(), default: isDefault }),
  async runTrial(body, text) {
    const { entities } = await previewExtraction({ text, entity_types: [{ ...body, id: TRIAL_ID }], relations: [] });
    return {
      entities: entities
        .filter((entity) => entity.custom_type === TRIAL_ID)
        .map((entity) => ({ ...entity, custom_type: body.label })),
    };
  },
};

export const KINDS = { relations: RELATION, types: ENTITY_TYPE };
