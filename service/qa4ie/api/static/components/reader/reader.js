// A document's text and facts side by side. The filters, the order and the selection are route parameters.

import { useState } from "preact/hooks";
import { getMinimumThreshold, getThreshold } from "../../core/api.js";
import { DEFAULT_SORT, filterFacts, sortFacts } from "../../core/facts.js";
import { formatCount } from "../../core/format.js";
import { html } from "../../core/html.js";
import { updateParameters } from "../../core/router.js";
import { EmptyState } from "../feedback.js";
import { FactFilters } from "./filters.js";
import { SourcePane } from "./source-pane.js";
import { FactTable } from "./table.js";

const ROWS_PER_PAGE = 100;

export const getFilters = (parameters) => ({ ...parameters, threshold: getThreshold(parameters) });

const clearFilters = () =>
  updateParameters({ relation: null, entity: null, type: null, inferred: true, threshold: getMinimumThreshold() });

/** `answerGroups` (`{key, header, facts}`) come before `facts` in the table, and are not filtered. */
export function Reader({ document, facts, parameters, answerGroups = [], footer }) {
  const [rowLimit, setRowLimit] = useState(ROWS_PER_PAGE);
  const filters = getFilters(parameters);
  const sort = parameters.sort ?? DEFAULT_SORT;
  const matchingFacts = sortFacts(filterFacts(facts, filters), sort);
  const orderedFacts = [...answerGroups.flatMap((group) => group.facts), ...matchingFacts];
  const requestedFact =
    parameters.fact && orderedFacts.find((fact) => [fact.id, fact.storedFact?.id].includes(parameters.fact));
  const selectedFact = requestedFact || orderedFacts[0];
  const rowCount = Math.max(
    rowLimit,
    Math.ceil((matchingFacts.indexOf(selectedFact) + 1) / ROWS_PER_PAGE) * ROWS_PER_PAGE,
  );
  const hiddenCount = facts.length - matchingFacts.length;
  const header = answerGroups.length > 0 && html`<strong>Extracted facts</strong>`;

  return html`<div class="reader">
    <${SourcePane} document=${document} facts=${orderedFacts} selectedFact=${selectedFact} parameters=${parameters} />
    <section class="panel facts-pane" aria-label="Facts">
      <div class="panel-header">
        <h2 class="grow" aria-live="polite">${formatCount(matchingFacts.length, "fact")}</h2>
        ${
          hiddenCount > 0 &&
          html`<button type="button" class="text" onClick=${clearFilters}>
          Show ${hiddenCount.toLocaleString("en")} hidden
        </button>`
        }
      </div>
      <${FactFilters} facts=${facts} entities=${document.entities} filters=${filters} />
      <div class="scroll-area">
        <${FactTable}
          groups=${[...answerGroups, { key: "", header, facts: matchingFacts.slice(0, rowCount) }]}
          orderedFacts=${orderedFacts}
          selectedFact=${selectedFact}
          isSelectionExplicit=${Boolean(requestedFact)}
          sort=${sort}
        />
        ${
          !matchingFacts.length &&
          html`<${EmptyState}
          title=${hiddenCount ? `The filters hide ${formatCount(hiddenCount, "fact")}` : "No facts were found"}
        />`
        }
        ${
          matchingFacts.length > rowCount &&
          html`<button
          type="button"
          class="show-more"
          onClick=${() => setRowLimit(rowCount + ROWS_PER_PAGE)}
        >
          Show more
        </button>`
        }
      </div>
      ${footer}
    </section>
  </div>`;
}
