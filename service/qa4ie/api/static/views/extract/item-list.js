// The workspace's texts and files, with their progress.

import { useEffect, useRef } from "preact/hooks";
import { DialogButton, FormDialog } from "../../components/dialog.js";
import { formatCount } from "../../core/format.js";
import { html } from "../../core/html.js";
import { buildHref, navigate } from "../../core/router.js";
import { showMessage } from "../../state/notifications.js";
import { isPending, isStored, items, removeItems, stopItems, storeItem, storingIds } from "../../state/workspace.js";
import { discardExtractedDraft } from "./composer.js";

const STATUS_LABELS = {
  queued: "Queued",
  running: "Extracting…",
  done: "Not stored",
  failed: "Failed",
  stopped: "Stopped",
};

const getIds = (list) => list.map(({ id }) => id);

function getStatusLabel(item) {
  if (storingIds.value.includes(item.id)) return "Storing…";
  return isStored(item) ? "Stored" : STATUS_LABELS[item.status];
}

/** Removes `removedItems` after a confirmation. */
export function RemoveDialog({ removedItems, onClose }) {
  const unstoredCount = removedItems.filter((item) => !isStored(item)).length;
  const remove = () => {
    removeItems(getIds(removedItems));
    navigate("extract", {}, { replace: true });
  };
  const subject = removedItems.length === 1 ? `“${removedItems[0].name}”` : formatCount(removedItems.length, "item");
  return html`<${FormDialog}
    title=${`Remove ${subject} from the workspace?`}
    submitLabel="Remove"
    isDestructive
    onSubmit=${remove}
    onClose=${onClose}
  >
    <p>
      ${unstoredCount > 0 && `This discards ${formatCount(unstoredCount, "item that is", "items that are")} not stored. `}
      Stored documents stay in the store.
    </p>
  <//>`;
}

function StoreAllDialog({ unstoredItems, onClose }) {
  const storeAll = async () => {
    for (const { id, name } of unstoredItems) {
      await storeItem(id).catch((error) => Promise.reject(new Error(`“${name}” was not stored. ${error.message}`)));
    }
    showMessage(`Stored ${formatCount(unstoredItems.length, "item")}.`);
  };
  return html`<${FormDialog}
    title=${`Store ${formatCount(unstoredItems.length, "item")}?`}
    submitLabel="Store"
    onSubmit=${storeAll}
    onClose=${onClose}
  >
    <p>Each is stored with all its facts, whatever the filters. Answers to unsaved questions are not stored.</p>
  <//>`;
}

function Progress({ pendingItems }) {
  const finishedCount = items.value.length - pendingItems.length;
  return html`<div class="stack tight">
    <div class="row">
      <span class="grow muted" role="status">${finishedCount} of ${items.value.length} done</span>
      <button type="button" class="text" onClick=${() => stopItems(getIds(pendingItems))}>Stop all</button>
    </div>
    <progress aria-label="Extraction progress" max=${items.value.length} value=${finishedCount}></progress>
  </div>`;
}

export function ItemList({ selectedItem }) {
  const pendingItems = items.value.filter(isPending);
  const selectedLink = useRef();
  useEffect(() => void selectedLink.current?.scrollIntoView({ block: "nearest", inline: "nearest" }), []);
  const unstoredItems = items.value.filter((item) => item.status === "done" && !isStored(item));
  const renderItem = (item) => html`<li key=${item.id}>
    <a
      href=${buildHref("extract", { item: item.id })}
      aria-current=${item === selectedItem || undefined} ref=${item === selectedItem ? selectedLink : undefined}
      title=${item.name}
    >
      <span class="truncated">${item.name}</span>
      <small class=${isStored(item) ? "accepted" : item.status}>${getStatusLabel(item)}</small>
    </a>
  </li>`;
  return html`<aside class="workspace" aria-label="Workspace">
    <div class="row">
      <h2 class="grow">Workspace</h2>
      <a class="button" href=${buildHref("extract")} onClick=${discardExtractedDraft}>New</a>
    </div>
    ${pendingItems.length > 0 && items.value.length > 1 && html`<${Progress} pendingItems=${pendingItems} />`}
    ${
      items.value.length
        ? html`
          <ul class="item-list">${items.value.toReversed().map(renderItem)}</ul>
          <div class="row compact">
            <${DialogButton}
              class="text"
              hidden=${!unstoredItems.length}
              Dialog=${StoreAllDialog}
              dialog=${{ unstoredItems }}
            >
              Store all
            <//>
            <${DialogButton} class="text" Dialog=${RemoveDialog} dialog=${{ removedItems: items.value }}>Remove all<//>
          </div>
        `
        : html`<p class="muted">Your texts and results stay here, in this browser, until you remove them.</p>`
    }
  </aside>`;
}
