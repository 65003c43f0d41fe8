// The graph around an entity. The route parameter `expanded` lists the keys of the nodes that were clicked.

import { ErrorNotice } from "../../components/feedback.js";
import { SelectField } from "../../components/fields.js";
import { Graph } from "../../components/graph.js";
import { EntityName } from "../../components/labels.js";
import { getJson } from "../../core/api.js";
import { formatCount } from "../../core/format.js";
import { useResource } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { updateParameters } from "../../core/router.js";

const MAX_FACTS_PER_NODE = 30;
const KEY_SEPARATOR = "\n";

async function loadNeighbourhoods(keys, query, signal) {
  const loadNeighbourhood = (entity) =>
    getJson("graph", { ...query, entity, limit: MAX_FACTS_PER_NODE }, signal).catch((error) => {
      if (error.type !== "unknown-entity") throw error;
      return { facts: [], entities: [] }; // its documents were deleted after it was expanded
    });
  const responses = await Promise.all(keys.map(loadNeighbourhood));
  const listUnique = (field, idField) => [
    ...new Map(responses.flatMap((response) => response[field]).map((item) => [item[idField], item])).values(),
  ];
  return {
    facts: listUnique("facts", "id"),
    entities: listUnique("entities", "key"),
    isTruncated: responses.some(({ truncated }) => truncated),
  };
}

export function Neighbourhood({ entity, query, parameters }) {
  const expandedKeys = parameters.expanded?.split(KEY_SEPARATOR) ?? [];
  const keys = [...new Set([entity.key, ...expandedKeys])];
  const resource = useResource((signal) => loadNeighbourhoods(keys, query, signal), [keys, query]);
  const { facts = [], entities = [], isTruncated } = resource.data ?? {};
  const expand = (key) =>
    key &&
    key !== entity.key &&
    updateParameters({ expanded: [...expandedKeys.filter((other) => other !== key), key].join(KEY_SEPARATOR) });
  const options = entities
    .filter(({ key }) => !keys.includes(key))
    .map(({ key, name }) => [key, name])
    .sort((a, b) => a[1].localeCompare(b[1]));
  const lastExpanded = entities.find(({ key }) => key === expandedKeys.at(-1));

  return html`<section class="panel neighbourhood" aria-label="Neighbourhood">
    <div class="panel-header">
      <h2 class="grow">Neighbourhood</h2>
      ${
        expandedKeys.length > 0 &&
        html`<button
        type="button"
        class="text"
        onClick=${() => updateParameters({ expanded: null })}
      >
        Reset
      </button>`
      }
      <${SelectField}
        label="Expand a node"
        isLabelHidden
        class="row-select"
        options=${[["", "Expand a node…"], ...options]}
        onChange=${expand}
      />
    </div>
    <${ErrorNotice} error=${resource.error} onRetry=${resource.retry} />
    <${Graph}
      label=${`Graph of ${formatCount(facts.length, "fact")} around ${entity.name}`}
      entities=${[entity]}
      facts=${facts}
      highlightedIds=${[...keys, parameters.fact]}
      onEntityClick=${({ key }) => expand(key)} onFactClick=${(fact) => updateParameters({ fact })}
    />
    <p class="panel-footer muted" aria-live="polite">
      ${formatCount(facts.length, "fact")}
      ${isTruncated && `, at most ${MAX_FACTS_PER_NODE} for each expanded node`}.${" "}
      ${lastExpanded ? html`Open <${EntityName} entity=${lastExpanded} />` : "Click a node to expand it."}
    </p>
  </section>`;
}
