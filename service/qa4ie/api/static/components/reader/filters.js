import { useMemo } from "preact/hooks";
import { getEntityId } from "../../core/facts.js";
import { formatType } from "../../core/format.js";
import { html } from "../../core/html.js";
import { updateParameters } from "../../core/router.js";
import { Checkbox, SelectField, ThresholdSlider } from "../fields.js";

const sortOptions = (pairs) => [...new Map(pairs)].sort((a, b) => a[1].localeCompare(b[1]));

export function FactFilters({ facts, entities, filters }) {
  const options = useMemo(
    () => ({
      relation: sortOptions(facts.map(({ relation }) => [relation.id, relation.label])),
      entity: sortOptions(entities.map((entity) => [getEntityId(entity), entity.name])),
      type: sortOptions(entities.map(formatType).map((type) => [type, type])),
    }),
    [facts, entities],
  );
  const renderSelect = (name, label, allLabel) =>
    html`<${SelectField}
      label=${label}
      isLabelHidden
      options=${[["", allLabel], ...options[name]]}
      value=${filters[name]}
      onChange=${(value) => updateParameters({ [name]: value })}
    />`;
  return html`<div class="filters">
    <div class="field-row">
      ${renderSelect("relation", "Filter by relation", "All relations")}
      ${renderSelect("entity", "Filter by entity", "All entities")}
      ${renderSelect("type", "Filter by type", "All types")}
    </div>
    <div class="row">
      <${ThresholdSlider} value=${filters.threshold} onChange=${(threshold) => updateParameters({ threshold })} />
      ${
        facts.some((fact) => fact.inferred) &&
        html`<${Checkbox}
        checked=${filters.inferred}
        onChange=${(inferred) => updateParameters({ inferred })}
      >
        Inferred facts
      <//>`
      }
    </div>
  </div>`;
}
