// The reader's first pane: the text, or the graph of the listed facts.

import { useState } from "preact/hooks";
import { getEntityId } from "../../core/facts.js";
import { formatCount } from "../../core/format.js";
import { html } from "../../core/html.js";
import { updateParameters } from "../../core/router.js";
import { EmptyState } from "../feedback.js";
import { Graph } from "../graph.js";
import { AnnotatedText } from "./text.js";

const MAX_GRAPH_FACTS = 60;
const LEGEND = { PER: "person", ORG: "organisation", LOC: "place", TIME: "date, number", MISC: "other" };

function DocumentGraph({ facts, selectedFact, onEntityClick }) {
  const mostConfident = facts.toSorted((a, b) => b.confidence - a.confidence).slice(0, MAX_GRAPH_FACTS);
  const drawnFacts = selectedFact ? [...new Set([...mostConfident, selectedFact])] : mostConfident;
  const highlightedIds = selectedFact
    ? [selectedFact.id, getEntityId(selectedFact.subject), getEntityId(selectedFact.object)]
    : [];
  return html`
    <${Graph}
      label=${`Graph of ${formatCount(drawnFacts.length, "fact")} of the table`}
      facts=${drawnFacts}
      highlightedIds=${highlightedIds}
      onEntityClick=${(entity) => onEntityClick(getEntityId(entity))}
      onFactClick=${(fact) => updateParameters({ fact })}
    />
    ${
      facts.length > MAX_GRAPH_FACTS &&
      html`<p class="panel-footer muted">
      The ${MAX_GRAPH_FACTS} most confident facts. Use the filters to see others.
    </p>`
    }
  `;
}

export function SourcePane({ document, facts, selectedFact, parameters }) {
  const [position, setPosition] = useState({});
  const passageCount = selectedFact?.evidence.length ?? 0;
  const passageIndex = position.factId === selectedFact?.id ? (position.index ?? 0) : 0;
  const page = selectedFact?.evidence[passageIndex]?.page;
  const showsGraph = parameters.pane === "graph";
  const toggleEntityFilter = (id) => updateParameters({ entity: id !== parameters.entity && id });
  const showGraph = ({ currentTarget: button }) => {
    updateParameters({ pane: "graph" });
    // On a narrow screen, the pane stops being sticky.
    requestAnimationFrame(() => button.scrollIntoView({ block: "nearest" }));
  };
  const showNextPassage = () => setPosition({ factId: selectedFact.id, index: (passageIndex + 1) % passageCount });

  const renderContent = () => {
    if (showsGraph)
      return html`<${DocumentGraph} facts=${facts} selectedFact=${selectedFact} onEntityClick=${toggleEntityFilter} />`;
    if (document.text === null)
      return html`<${EmptyState} title="No text">The store did not keep this document's text.<//>`;
    return html`
      <${AnnotatedText}
        text=${document.text}
        entities=${document.entities}
        fact=${selectedFact}
        passageIndex=${passageIndex}
        onEntityClick=${toggleEntityFilter}
      />
      <ul class="panel-footer legend" aria-label="Colours">
        ${Object.entries(LEGEND).map(([type, label]) => html`<li class=${`entity-name type-${type}`}>${label}</li>`)}
      </ul>
    `;
  };
  return html`<section class="panel source-pane" aria-label="Source">
    <div class="panel-header">
      <div class="tabs grow">
        <button type="button" aria-pressed=${!showsGraph} onClick=${() => updateParameters({ pane: null })}>
          Text
        </button>
        <button type="button" aria-pressed=${showsGraph} onClick=${showGraph}>
          Graph
        </button>
      </div>
      ${page && html`<span class="muted">Page ${page}</span>`}
      ${
        !showsGraph &&
        passageCount > 1 &&
        html`<button type="button" class="text" onClick=${showNextPassage}>
        Passage ${passageIndex + 1} of ${passageCount} ›
      </button>`
      }
    </div>
    ${renderContent()}
  </section>`;
}
