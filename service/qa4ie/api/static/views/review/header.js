import { DialogButton } from "../../components/dialog.js";
import { FactDialog } from "../../components/fact-dialog.js";
import { Heading } from "../../components/feedback.js";
import { html } from "../../core/html.js";
import { buildHref, route } from "../../core/router.js";
import { getDraft } from "../../state/drafts.js";

const TAB_LABELS = { review: "Queue", history: "History" };

export function ReviewHeader() {
  const renderTab = ([view, label]) =>
    html`<a
      href=${buildHref(view, getDraft(`parameters:${view}`) ?? {})}
      aria-current=${view === route.value.view ? "page" : undefined}
    >
      ${label}
    </a>`;
  return html`<div class="page-header">
    <${Heading}>Review<//>
    <nav class="tabs grow" aria-label="Review">${Object.entries(TAB_LABELS).map(renderTab)}</nav>
    <${DialogButton} Dialog=${FactDialog}>Add a fact<//>
  </div>`;
}
