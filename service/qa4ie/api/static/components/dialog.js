import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../core/hooks.js";
import { html } from "../core/html.js";
import { ErrorNotice } from "./feedback.js";
import { handleSubmit } from "./fields.js";

/** A modal form. It closes when `onSubmit` succeeds, and otherwise shows the error and keeps the input. */
export function FormDialog({ title, submitLabel, isDestructive, onSubmit, onClose, children }) {
  const dialog = useRef();
  const titleId = useId();
  const submission = useAction(async () => {
    await onSubmit();
    onClose();
  });
  useLayoutEffect(() => {
    const element = dialog.current;
    const opener = document.activeElement;
    element.showModal();
    return () => {
      element.close();
      opener.focus();
    };
  }, []);
  const handleCancel = (event) => {
    event.preventDefault();
    onClose();
  };
  return html`<dialog ref=${dialog} aria-labelledby=${titleId} onCancel=${handleCancel}>
    <form class="stack" onSubmit=${handleSubmit(submission.run)}>
      <h2 id=${titleId}>${title}</h2>
      ${children}
      <${ErrorNotice} error=${submission.error} />
      <div class="row end">
        <button type="button" onClick=${onClose}>Cancel</button>
        <button class=${isDestructive ? "danger" : "primary"} aria-disabled=${submission.isPending}>
          ${submitLabel}
        </button>
      </div>
    </form>
  </dialog>`;
}

/** A button that opens `Dialog` with the properties in `dialog`. */
export function DialogButton({ Dialog, dialog, children, ...attributes }) {
  const [isOpen, setIsOpen] = useState(false);
  return html`
    <button type="button" aria-haspopup="dialog" onClick=${() => setIsOpen(true)} ...${attributes}>${children}</button>
    ${isOpen && html`<${Dialog} ...${dialog} onClose=${() => setIsOpen(false)} />`}
  `;
}
