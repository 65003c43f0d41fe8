// The Extract view: the workspace's list, beside the text form or the selected item.

import { useLayoutEffect } from "preact/hooks";
import { EmptyState, Heading } from "../../components/feedback.js";
import { html } from "../../core/html.js";
import { buildHref } from "../../core/router.js";
import { findItem } from "../../state/workspace.js";
import { addFiles, Composer } from "./composer.js";
import { ItemList } from "./item-list.js";
import { ItemStatus } from "./item-status.js";
import { ItemResult } from "./result.js";

/** Extracts the files that are dropped on any view. */
export function useFileDrop() {
  useLayoutEffect(() => {
    const controller = new AbortController();
    const handleDrag = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", event.type === "dragover");
      if (event.type === "drop") addFiles([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"])
      addEventListener(type, handleDrag, { signal: controller.signal });
    return () => controller.abort();
  }, []);
}

function ItemContent({ item, parameters }) {
  if (!parameters.item) return html`<${Composer} />`;
  if (!item) {
    return html`<div class="stack">
      <${Heading}>Result not found<//>
      <${EmptyState} title="This result is not in this browser's workspace">
        It was removed, or extracted in another browser. Stored ones are under <a href=${buildHref("documents")}>
          Documents
        </a>.
      <//>
    </div>`;
  }
  if (parameters.edit && item.input.text) return html`<${Composer} key="edit" editedItem=${item} />`;
  if (item.status !== "done") return html`<${ItemStatus} item=${item} />`;
  return html`<${ItemResult} item=${item} parameters=${parameters} />`;
}

export function ExtractView({ parameters }) {
  const item = findItem(parameters.item);
  return html`<div class="page fill extract-layout">
    <${ItemList} selectedItem=${item} />
    <${ItemContent} item=${item} parameters=${parameters} />
  </div>`;
}
