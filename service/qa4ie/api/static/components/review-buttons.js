import { html } from "../core/html.js";
import { reviewFact } from "../state/corrections.js";
import { DialogButton } from "./dialog.js";
import { FactDialog } from "./fact-dialog.js";
import { ActionButton } from "./fields.js";

/** Accept and Reject are toggles: pressing the active one removes the review. */
export function ReviewButtons({ fact }) {
  const renderToggle = (review, label) =>
    html`<${ActionButton}
      class=${review}
      aria-pressed=${fact.review === review}
      action=${() => reviewFact(fact, fact.review === review ? null : review)}
    >
      ${label}
    <//>`;
  return html`<div class="row compact">
    ${!(fact.added && fact.review === "accepted") && renderToggle("accepted", "Accept")}
    ${renderToggle("rejected", "Reject")}
    <${DialogButton} Dialog=${FactDialog} dialog=${{ fact }}>Edit<//>
  </div>`;
}
