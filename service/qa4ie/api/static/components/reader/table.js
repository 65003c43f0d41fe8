// The table of a document's facts. Only the selected row has tab stops, and the arrow keys select another.

import { Fragment } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { html } from "../../core/html.js";
import { updateParameters } from "../../core/router.js";
import { Confidence, EntityName, FactTags } from "../labels.js";
import { ReviewButtons } from "../review-buttons.js";

const COLUMN_LABELS = { subject: "Subject", relation: "Relation", object: "Object", confidence: "Confidence" };

function ColumnHeader({ column, sort }) {
  const order = { [column]: "ascending", [`-${column}`]: "descending" }[sort];
  const isNextDescending = order ? order === "ascending" : column === "confidence";
  return html`<th scope="col" aria-sort=${order}>
    <button type="button" onClick=${() => updateParameters({ sort: isNextDescending ? `-${column}` : column })}>
      ${COLUMN_LABELS[column]}
    </button>
  </th>`;
}

function FactRow({ fact, isSelected, onKeyDown }) {
  const select = ({ target }) => target.closest("a") || updateParameters({ fact: fact.id });
  return html`<${Fragment}>
    <tr
      class="fact-row"
      tabindex=${isSelected ? 0 : -1}
      aria-current=${isSelected || undefined}
      onClick=${select}
      onKeyDown=${onKeyDown}
    >
      <td><${EntityName} entity=${fact.subject} isPlain=${!isSelected} /></td>
      <td class="muted">${fact.relation.label}</td>
      <td>
        <${EntityName}
          entity=${fact.object}
          isPlain=${!isSelected}
        /><${FactTags} fact=${fact} status=${fact.storedFact?.review} />
      </td>
      <td><${Confidence} fact=${fact} /></td>
    </tr>
    ${
      isSelected &&
      fact.storedFact &&
      html`<tr class="action-row">
      <td colspan="4"><${ReviewButtons} fact=${fact.storedFact} /></td>
    </tr>`
    }
  <//>`;
}

/** `groups` is a list of `{key, header, facts}`. `orderedFacts` also has the facts that are not rendered yet. */
export function FactTable({ groups, orderedFacts, selectedFact, isSelectionExplicit, sort }) {
  const table = useRef();
  const shouldFocus = useRef(false);
  useLayoutEffect(() => {
    const row = table.current.querySelector("[aria-current]");
    if (shouldFocus.current) row?.focus({ preventScroll: true });
    if (isSelectionExplicit) row?.scrollIntoView({ block: "nearest" });
    shouldFocus.current = false;
  }, [selectedFact?.id, selectedFact?.confidence, isSelectionExplicit]); // accepting a fact moves its row
  const handleKey = (event) => {
    const index = orderedFacts.indexOf(selectedFact);
    const nextFact = orderedFacts[{ ArrowDown: index + 1, ArrowUp: index - 1, Home: 0 }[event.key]];
    if (!nextFact || nextFact === selectedFact) return;
    event.preventDefault();
    shouldFocus.current = true;
    updateParameters({ fact: nextFact.id });
  };
  return html`<table ref=${table} class="fact-table" aria-label="Facts">
    <thead>
      <tr>${Object.keys(COLUMN_LABELS).map((column) => html`<${ColumnHeader} column=${column} sort=${sort} />`)}</tr>
    </thead>
    ${groups.map(
      ({ key, header, facts }) => html`<tbody key=${key}>
        ${header && html`<tr class="group-row"><td colspan="4">${header}</td></tr>`}
        ${facts.map(
          (fact) => html`<${FactRow}
          key=${fact.id}
          fact=${fact}
          isSelected=${fact === selectedFact}
          onKeyDown=${handleKey}
        />`,
        )}
      </tbody>`,
    )}
  </table>`;
}
