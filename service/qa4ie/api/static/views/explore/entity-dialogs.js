// The dialogs that merge, split, rename and link an entity.

import { useState } from "preact/hooks";
import { FormDialog } from "../../components/dialog.js";
import { EntityPicker, searchKnowledgeBase } from "../../components/entity-picker.js";
import { PagedList } from "../../components/feedback.js";
import { CheckboxGroup, TextField } from "../../components/fields.js";
import { formatDate, getDocumentTitle } from "../../core/format.js";
import { usePages } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { navigate } from "../../core/router.js";
import { mergeEntities, splitEntity, updateEntity } from "../../state/corrections.js";

export function MergeDialog({ entity, other = null, onClose }) {
  const [selected, setSelected] = useState(other);
  // The address keeps its key, which resolves to the merged entity, and to this one again after Undo.
  const merge = () => mergeEntities([entity.key, selected.key]);
  return html`<${FormDialog} title=${`Merge “${entity.name}”`} submitLabel="Merge" onSubmit=${merge} onClose=${onClose}>
    <${EntityPicker}
      label="The same entity as"
      required
      excludedKey=${entity.key}
      value=${selected}
      onChange=${setSelected}
    />
    <p class="muted">Their facts and documents are combined. You can undo this.</p>
  <//>`;
}

export function SplitDialog({ entity, onClose }) {
  const [documentIds, setDocumentIds] = useState([]);
  const pages = usePages("documents", "documents", { entity: entity.key, order: "newest" }, { isLive: false });
  const split = () => {
    if (!documentIds.length) throw new Error("Choose at least one document.");
    return splitEntity(entity.key, documentIds);
  };
  const formatOption = (document) => [
    document.id,
    [getDocumentTitle(document), document.date && formatDate(document.date)].filter(Boolean).join(" · "),
  ];
  return html`<${FormDialog} title=${`Split “${entity.name}”`} submitLabel="Split" onSubmit=${split} onClose=${onClose}>
    <${PagedList} pages=${pages}>
      ${(documents) => html`<${CheckboxGroup}
        class="vertical"
        legend="Documents about a different entity with this name"
        options=${documents.map(formatOption)}
        values=${documentIds}
        onChange=${setDocumentIds}
      />`}
    <//>
    <p class="muted">Their mentions and facts move to a new entity. You can undo this.</p>
  <//>`;
}

export function EditEntityDialog({ entity, onClose }) {
  const currentEntry = entity.kb_id && {
    key: entity.key,
    name: entity.kb_label ?? entity.kb_id,
    kb_id: entity.kb_id,
    type: entity.type,
  };
  const [name, setName] = useState(entity.name);
  const [entry, setEntry] = useState(currentEntry);
  const save = async () => {
    const changes = {
      ...(name !== entity.name && { name: name.trim() || null }),
      ...(entry?.key !== currentEntry?.key && { kb_id: entry?.key ?? null }),
    };
    if (!Object.keys(changes).length) return;
    const updated = await updateEntity(entity.key, changes);
    // The key of a replaced link stays with its knowledge base entry.
    if (entity.kb_id && updated.key !== entity.key) navigate("entity", { key: updated.key, name: updated.name });
  };
  return html`<${FormDialog}
    title=${`Rename or link “${entity.name}”`}
    submitLabel="Save"
    onSubmit=${save}
    onClose=${onClose}
  >
    <${TextField}
      label="Name"
      hint="Leave it empty to use the name in the documents."
      value=${name}
      onChange=${setName}
    />
    <${EntityPicker}
      label="Knowledge base entry"
      hint="Leave it empty for no link."
      search=${searchKnowledgeBase}
      value=${entry}
      onChange=${setEntry}
    />
  <//>`;
}
