// The list of an entity's facts. The open one shows its sources and the review buttons.

import { useEffect, useRef, useState } from "preact/hooks";
import { useRelationOptions } from "../../components/fact-dialog.js";
import { EmptyState, PagedList } from "../../components/feedback.js";
import { Checkbox, DateField, SelectField, ThresholdSlider } from "../../components/fields.js";
import { Confidence, FactStatement, FactTags } from "../../components/labels.js";
import { ReviewButtons } from "../../components/review-buttons.js";
import { Sources } from "../../components/sources.js";
import { getJson, getMinimumThreshold, getThreshold } from "../../core/api.js";
import { formatCount, formatDate } from "../../core/format.js";
import { usePages, useResource } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { updateParameters } from "../../core/router.js";

const REVIEW_OPTIONS = [
  ["", "Not rejected"],
  ["unreviewed", "Unreviewed"],
  ["accepted", "Accepted"],
  ["rejected", "Rejected"],
];

function formatSeenDates(fact) {
  const dates = new Set([fact.first_seen, fact.last_seen].filter(Boolean).map(formatDate));
  return `seen ${[...dates].join(" – ")}`;
}

function FactItem({ fact, isOpen, query }) {
  const item = useRef();
  useEffect(() => {
    if (isOpen) item.current.scrollIntoView({ block: "nearest" });
  }, [isOpen]);
  return html`<li ref=${item} class="stack tight" aria-current=${isOpen || undefined}>
    <div>
      <div class="row top">
        <div class="grow"><${FactStatement} fact=${fact} /><${FactTags} fact=${fact} /></div>
        <${Confidence} fact=${fact} />
      </div>
      <button
        type="button"
        class="disclosure"
        aria-expanded=${isOpen}
        onClick=${() => updateParameters({ fact: !isOpen && fact.id })}
      >
        ${formatCount(fact.source_count, "source")} · ${formatSeenDates(fact)}
      </button>
    </div>
    ${
      isOpen &&
      html`<${Sources}
      fact=${fact}
      query=${{ threshold: query.threshold, inferred: query.inferred }}
    /><${ReviewButtons} fact=${fact} />`
    }
  </li>`;
}

function Filters({ parameters }) {
  const relations = useRelationOptions();
  const [date, setDate] = useState(parameters.valid_at ?? "");
  useEffect(() => setDate(parameters.valid_at ?? ""), [parameters.valid_at]);
  const bind = (name) => ({ value: parameters[name], onChange: (value) => updateParameters({ [name]: value }) });
  const changeDate = (value) => {
    setDate(value);
    if (/^(\d{4}(-\d\d){0,2})?$/.test(value)) updateParameters({ valid_at: value });
  };
  return html`<div class="filters">
    <div class="field-row">
      <${SelectField}
        label="Filter by relation"
        isLabelHidden
        options=${[["", "All relations"], ...relations.options]}
        ...${bind("relation")}
      />
      <${SelectField} label="Filter by review" isLabelHidden options=${REVIEW_OPTIONS} ...${bind("review")} />
      <${DateField} label="Valid at" isLabelHidden placeholder="Valid at (date)" value=${date} onChange=${changeDate} />
    </div>
    <div class="row">
      <${ThresholdSlider} ...${bind("threshold")} value=${getThreshold(parameters)} />
      <${Checkbox} checked=${parameters.inferred} onChange=${bind("inferred").onChange}>Inferred facts<//>
    </div>
  </div>`;
}

/** Returns whether the confidence or the `inferred` filter hides a fact, judging by the least confident ones. */
async function hasHiddenFacts(query, signal) {
  const relaxedQuery = { ...query, threshold: getMinimumThreshold(), inferred: true, order: "uncertainty" };
  const { facts } = await getJson("facts", relaxedQuery, signal);
  return facts.some((fact) => fact.confidence < query.threshold || (fact.inferred && !query.inferred));
}

export function EntityFacts({ entity, query, parameters }) {
  const { relation, review } = parameters;
  // Rejected facts are listed whatever their confidence.
  const factQuery = {
    ...query,
    entity: entity.key,
    relation,
    review,
    ...(review === "rejected" && { threshold: 0, inferred: true }),
  };
  const pages = usePages("facts", "facts", factQuery);
  const hasHidden = useResource((signal) => hasHiddenFacts(factQuery, signal), [factQuery]).data;
  const isFiltered = hasHidden || relation || review || query.valid_at;
  const showAll = () =>
    updateParameters({
      threshold: getMinimumThreshold(),
      inferred: true,
      relation: null,
      review: null,
      valid_at: null,
    });
  const empty = html`<${EmptyState}
    title=${isFiltered ? "No fact passes the filters" : "The store has no facts about this entity"}
  >
    ${
      entity.namesakes.length > 0 &&
      `See its ${formatCount(entity.namesakes.length, "namesake")} above, whose facts are kept apart.`
    }
  <//>`;
  return html`<section class="panel" aria-label="Facts">
    <div class="panel-header">
      <h2 class="grow">Facts</h2>
      ${
        isFiltered &&
        html`<button type="button" class="text" onClick=${showAll}>
        ${hasHidden ? "Show hidden, less certain facts" : "Clear the filters"}
      </button>`
      }
    </div>
    <${Filters} parameters=${parameters} />
    <${PagedList} pages=${pages} empty=${empty}>
      ${(facts) => html`<ul class="list">
        ${facts.map(
          (fact) => html`<${FactItem}
          key=${fact.id}
          fact=${fact}
          isOpen=${fact.id === parameters.fact}
          query=${factQuery}
        />`,
        )}
      </ul>`}
    <//>
  </section>`;
}
