import { useEffect } from "preact/hooks";
import { html, joinClasses } from "../core/html.js";
import { undoLastCorrection } from "../state/corrections.js";
import { notification } from "../state/notifications.js";

const TIMEOUT_MILLISECONDS = 6000;
const UNDO_TIMEOUT_MILLISECONDS = 30_000;

/** An error stays until it is dismissed or replaced. */
export function Notification() {
  const current = notification.value;
  const dismiss = () => (notification.value = null);
  useEffect(() => {
    if (!current || current.isError) return;
    const timer = setTimeout(dismiss, current.canUndo ? UNDO_TIMEOUT_MILLISECONDS : TIMEOUT_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [current]);
  return html`<div class="notifications" aria-live="polite">
    ${
      current &&
      html`<div class=${joinClasses("notification", current.isError && "error")}>
      <span role=${current.isError ? "alert" : undefined}>${current.message}</span>
      ${current.canUndo && html`<button type="button" onClick=${undoLastCorrection}>Undo</button>`}
      <button type="button" class="icon" aria-label="Dismiss" onClick=${dismiss}>×</button>
    </div>`
    }
  </div>`;
}
