import { FormDialog } from "../../components/dialog.js";
import { buildPath, writeStore } from "../../core/api.js";
import { getDocumentTitle } from "../../core/format.js";
import { html } from "../../core/html.js";
import { showMessage } from "../../state/notifications.js";
import { items, markDocumentDeleted } from "../../state/workspace.js";

export function DeleteDocumentDialog({ document, onDeleted, onClose }) {
  const title = getDocumentTitle(document);
  const hasWorkspaceCopy = items.value.some((item) => item.documents?.some(({ id }) => id === document.id));
  const deleteDocument = async () => {
    await writeStore("DELETE", buildPath("documents", document.id));
    onDeleted?.();
    markDocumentDeleted(document.id);
    showMessage(`Deleted “${title}”.`);
  };
  return html`<${FormDialog}
    title=${`Delete “${title}”?`}
    submitLabel="Delete"
    isDestructive
    onSubmit=${deleteDocument}
    onClose=${onClose}
  >
    <p>This erases its text, and the facts and entities that no other document has. It cannot be undone.</p>
    ${
      hasWorkspaceCopy &&
      html`<p class="muted">
      Its copy in this browser's workspace stays until you remove it under Extract.
    </p>`
    }
  <//>`;
}
