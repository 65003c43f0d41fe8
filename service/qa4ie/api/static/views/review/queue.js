// The review queue: unreviewed facts, least confident first. Decided facts stay listed until the queue is reloaded.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { FactDialog, useRelationOptions } from "../../components/fact-dialog.js";
import { EmptyState, Resource } from "../../components/feedback.js";
import { SelectField, ThresholdSlider } from "../../components/fields.js";
import { Confidence, FactStatement, FactTags } from "../../components/labels.js";
import { Sources } from "../../components/sources.js";
import { getThreshold } from "../../core/api.js";
import { useDebouncedValue, usePages, useShortcuts } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { buildHref, route, updateParameters } from "../../core/router.js";
import { decisions, lastUndone, reviewFact, undoLastCorrection } from "../../state/corrections.js";
import { showError } from "../../state/notifications.js";
import { ReviewHeader } from "./header.js";

// The next page is requested when this many facts remain.
const PREFETCH_MARGIN = 10;

const selectFact = (fact) => fact && updateParameters({ fact: fact.id });

const findCurrentIndex = (facts) =>
  Math.max(
    facts.findIndex(({ id }) => id === route.value.parameters.fact),
    0,
  );

function QueueList({ facts, currentFact }) {
  const list = useRef();
  useLayoutEffect(() => {
    // scrollIntoView would also scroll the page, away from the current fact's card.
    const container = list.current;
    const { offsetTop, offsetHeight } = container.querySelector("[aria-current]");
    container.scrollTop = Math.max(
      Math.min(container.scrollTop, offsetTop),
      offsetTop + offsetHeight - container.clientHeight,
    );
  }, [currentFact.id]);
  return html`<ol ref=${list} class="panel list scroll-area queue-list" tabindex="0" aria-label="Queue">
    ${facts.map(
      (fact) => html`<li
        key=${fact.id}
        class="row top"
        aria-current=${fact === currentFact || undefined}
        onClick=${() => selectFact(fact)}
      >
        <div class="grow">
          <${FactStatement} fact=${fact} isPlain /><${FactTags} fact=${fact} status=${decisions.value[fact.id]} />
        </div>
        <${Confidence} fact=${fact} />
      </li>`,
    )}
  </ol>`;
}

function Queue({ facts, pages, query }) {
  const index = findCurrentIndex(facts);
  const fact = facts[index];
  const [editedFact, setEditedFact] = useState(null);
  const decidedCount = facts.filter(({ id }) => decisions.value[id]).length;

  // These read the route when called, because a second key press may precede the next render.
  const moveBy = (step) => selectFact(facts[findCurrentIndex(facts) + step]);
  const decide = (review) => {
    reviewFact(facts[findCurrentIndex(facts)], review).catch(showError);
    moveBy(1);
  };
  const commands = [
    { key: "a", label: "Accept", class: "accepted", run: () => decide("accepted") },
    { key: "r", label: "Reject", class: "rejected", run: () => decide("rejected") },
    { key: "e", label: "Edit", run: () => setEditedFact(facts[findCurrentIndex(facts)]) },
    { key: "k", label: "Previous", class: "text push", run: () => moveBy(-1) },
    { key: "j", label: "Next", class: "text", run: () => moveBy(1) },
    { key: "u", label: "Undo", class: "text", run: undoLastCorrection },
  ];
  // A held key moves through the queue, but decides only once.
  const handlers = commands.map(({ key, run }) => [key, (event) => (event.repeat && !"jk".includes(key)) || run()]);
  useShortcuts({ ...Object.fromEntries(handlers), arrowup: () => moveBy(-1), arrowdown: () => moveBy(1) });

  useEffect(() => {
    selectFact(facts.find(({ id }) => id === lastUndone.value?.factId));
  }, [lastUndone.value]);
  useEffect(() => {
    if (pages.data.hasMore && facts.length - index <= PREFETCH_MARGIN) pages.loadMore();
  }, [index, facts.length]);

  return html`<div class="queue">
    <section class="panel" aria-label="Current fact">
      <div class="panel-header">
        <h2 class="grow">Fact ${index + 1} of ${facts.length}${pages.data.hasMore && "+"}</h2>
        <span class="muted">
          ${decidedCount === facts.length && !pages.data.hasMore ? "All reviewed" : `${decidedCount} reviewed`}
        </span>
      </div>
      <div class="padded row top" aria-live="polite" aria-atomic="true">
        <div class="grow current-fact">
          <${FactStatement} fact=${fact} /><${FactTags} fact=${fact} status=${decisions.value[fact.id]} />
        </div>
        <${Confidence} fact=${fact} />
      </div>
      <div class="row compact commands">
        ${commands.map(
          ({ key, label, run, ...attributes }) => html`<button
          type="button"
          aria-keyshortcuts=${key}
          onClick=${run}
          ...${attributes}
        >
          ${label}<kbd aria-hidden="true">${key.toUpperCase()}</kbd>
        </button>`,
        )}
      </div>
      <div class="padded scroll-area">
        <${Sources} key=${fact.id} fact=${fact} query=${{ threshold: query.threshold }} />
      </div>
    </section>
    <${QueueList} facts=${facts} currentFact=${fact} />
    ${
      editedFact &&
      html`<${FactDialog}
      fact=${editedFact}
      onSaved=${() => moveBy(1)}
      onClose=${() => setEditedFact(null)}
    />`
    }
  </div>`;
}

export function QueueView({ parameters }) {
  const { relation, document } = parameters;
  const query = {
    review: "unreviewed",
    order: "uncertainty",
    relation,
    document,
    threshold: useDebouncedValue(getThreshold(parameters)),
  };
  // Not live: a reload after each decision would remove the fact, and shift the others.
  const pages = usePages("facts", "facts", query, { isLive: false });
  useLayoutEffect(() => {
    decisions.value = {};
    lastUndone.value = null;
  }, [JSON.stringify(query)]);
  const relations = useRelationOptions();
  const empty = html`<div class="panel">
    <${EmptyState} title="Nothing to review">
      No unreviewed fact passes the filters. Lower the confidence, or <a href=${buildHref("extract")}>
        store more documents
      </a>.
    <//>
  </div>`;
  return html`<div class="page fill stack">
    <${ReviewHeader} />
    <div class="row">
      <${SelectField}
        label="Filter by relation"
        isLabelHidden
        class="row-select"
        options=${[["", "All relations"], ...relations.options]}
        value=${relation}
        onChange=${(value) => updateParameters({ relation: value, fact: null })}
      />
      <${ThresholdSlider}
        value=${getThreshold(parameters)}
        onChange=${(threshold) => updateParameters({ threshold, fact: null })}
      />
      ${
        document &&
        html`<button type="button" onClick=${() => updateParameters({ document: null, title: null })}>
        Only “${parameters.title ?? document}” ×
      </button>`
      }
      <span class="muted push">Unreviewed facts, least certain first</span>
    </div>
    <${Resource} resource=${pages}>
      ${({ items }) => (items.length ? html`<${Queue} facts=${items} pages=${pages} query=${query} />` : empty)}
    <//>
  </div>`;
}
