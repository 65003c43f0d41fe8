// The lists of saved and built-in definitions.

import { useState } from "preact/hooks";
import { DialogButton, FormDialog } from "../../components/dialog.js";
import { EmptyState } from "../../components/feedback.js";
import { Checkbox } from "../../components/fields.js";
import { buildPath, writeStore } from "../../core/api.js";
import { formatCount } from "../../core/format.js";
import { html } from "../../core/html.js";
import { buildHref } from "../../core/router.js";
import { showMessage } from "../../state/notifications.js";

function DeleteDefinitionDialog({ kind, definition, onClose }) {
  const [hasFacts, setHasFacts] = useState(false);
  const [deletesFacts, setDeletesFacts] = useState(false);
  const deleteDefinition = async () => {
    await writeStore("DELETE", buildPath(kind.path, definition.id), { query: { delete_facts: deletesFacts } }).catch(
      (error) => {
        if (error.type !== "relation-in-use") throw error;
        setHasFacts(true);
        throw new Error("It has stored facts. Check “Delete its stored facts too” to delete it.");
      },
    );
    showMessage(`Deleted “${definition.label}”.`);
  };
  return html`<${FormDialog}
    title=${`Delete the ${kind.noun} “${definition.label}”?`}
    submitLabel="Delete"
    isDestructive
    onSubmit=${deleteDefinition}
    onClose=${onClose}
  >
    <p>It will no longer be extracted. This cannot be undone.</p>
    ${
      hasFacts &&
      html`<${Checkbox} checked=${deletesFacts} onChange=${setDeletesFacts}>
      Delete its stored facts too
    <//>`
    }
  <//>`;
}

export function SavedDefinitions({ kind, definitions, parameters }) {
  const title = `Saved ${kind.noun}s`;
  const renderDefinition = (
    definition,
  ) => html`<li key=${definition.id} class="row" aria-current=${definition.id === parameters.edit || undefined}>
    <div class="grow">
      <strong>${definition.label}</strong>${!definition.default && html`<span class="tag">only on request</span>`}
      <small>${[definition.question, `id ${definition.id}`].filter(Boolean).join(" · ")}</small>
    </div>
    <a
      class="button text"
      aria-label=${`Edit ${definition.label}`}
      href=${buildHref("schema", { ...parameters, edit: definition.id })}
      onClick=${() => scrollTo(0, 0)}
    >
      Edit
    </a>
    <${DialogButton}
      class="text"
      aria-label=${`Delete ${definition.label}`}
      Dialog=${DeleteDefinitionDialog}
      dialog=${{ kind, definition }}
    >
      Delete
    <//>
  </li>`;
  return html`<section class="panel" aria-label=${title}>
    <h2 class="panel-header">${title}</h2>
    ${
      definitions.length
        ? html`<ul class="list">${definitions.map(renderDefinition)}</ul>`
        : html`<${EmptyState} title=${`No saved ${kind.noun}s`}>Write one above, try it, and save it.<//>`
    }
  </section>`;
}

export function BuiltInRelations({ relations }) {
  return html`<details class="panel">
    <summary class="padded">${formatCount(relations.length, "built-in relation")}</summary>
    <ul class="padded name-columns">${relations
      .map(({ label }) => label)
      .sort((a, b) => a.localeCompare(b))
      .map((label) => html`<li>${label}</li>`)}</ul>
  </details>`;
}
