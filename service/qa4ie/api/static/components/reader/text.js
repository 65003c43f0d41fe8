// Renders a text with its mentions marked, and the selected fact's evidence highlighted.

import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { getEntityId } from "../../core/facts.js";
import { formatType } from "../../core/format.js";
import { html, joinClasses } from "../../core/html.js";

// In a longer text, paragraphs that are out of view skip layout.
const LONG_TEXT_LENGTH = 100_000;

const hasOverlap = (first, second) => first.start < second.end && second.start < first.end;

const listMentionSpans = (entity) =>
  entity.mentions.flatMap((mention) =>
    (mention.pieces ?? [[mention.start, mention.end]]).map(([start, end]) => ({ start, end, entity })),
  );

/** Offsets count code points, whereas JavaScript strings index UTF-16 code units, hence `characters`. */
function splitParagraphs(text, entities) {
  const mentions = entities.flatMap(listMentionSpans).sort((a, b) => a.start - b.start || b.end - a.end);
  const paragraphs = [];
  let start = 0;
  let mentionIndex = 0;
  for (const [index, part] of text.split(/(\r?\n\s*\n)/).entries()) {
    const characters = Array.from(part);
    const end = start + characters.length;
    if (index % 2 === 0) {
      const firstIndex = mentionIndex;
      while (mentions[mentionIndex]?.start < end) mentionIndex += 1;
      paragraphs.push({ start, end, characters, mentions: mentions.slice(firstIndex, mentionIndex) });
    }
    start = end;
  }
  return paragraphs;
}

/** Renders `range` in order: `renderSpan` for the part of each of `spans` in it, and `renderGap` for the rest. */
function renderSegments(range, spans, renderSpan, renderGap) {
  const nodes = [];
  let offset = range.start;
  for (const span of spans) {
    const clipped = { ...span, start: Math.max(span.start, offset), end: Math.min(span.end, range.end) };
    if (clipped.start >= clipped.end) continue;
    nodes.push(renderGap({ start: offset, end: clipped.start }), renderSpan(clipped));
    offset = clipped.end;
  }
  return [...nodes, renderGap({ start: offset, end: range.end })];
}

function renderParagraph(paragraph, fact) {
  const sliceText = ({ start, end }) =>
    paragraph.characters.slice(start - paragraph.start, end - paragraph.start).join("");
  const endpoints = fact ? [fact.subject, fact.object] : [];
  const endpointSpans = endpoints.flatMap(listMentionSpans).map((span) => ({ ...span, isEndpoint: true }));
  const evidenceMentions = [...endpointSpans, ...paragraph.mentions].sort((a, b) => a.start - b.start);
  // Mentions are not tab stops, as a long text has thousands. The entity filter is their keyboard equivalent.
  const renderMention = ({ entity, isEndpoint, ...range }) =>
    html`<span
      class=${joinClasses("mention", `type-${entity.type}`, isEndpoint && "endpoint")}
      data-entity=${getEntityId(entity)}
      title=${[formatType(entity), entity.kb_id ?? entity.value].filter(Boolean).join(" · ")}
    >
      ${sliceText(range)}
    </span>`;
  const passages = (fact?.evidence ?? [])
    .map((passage, index) => ({ ...passage, index }))
    .sort((a, b) => a.start - b.start);
  const renderGap = (gap) => renderSegments(gap, paragraph.mentions, renderMention, sliceText);
  const renderPassage = (passage) =>
    html`<mark data-passage=${passage.index}>
      ${renderSegments(passage, evidenceMentions, renderMention, sliceText)}
    </mark>`;
  return html`<p>
    ${renderSegments(paragraph, passages, renderPassage, renderGap)}
  </p>`;
}

/** Scrolls only `container`, to centre the passage, or the fact's entities in it if the passage is too tall. */
function scrollToPassage(container, passageIndex) {
  const mark = container.querySelector(`mark[data-passage="${passageIndex}"]`);
  if (!mark) return;
  const target =
    (mark.getBoundingClientRect().height > container.clientHeight && mark.querySelector(".endpoint")) || mark;
  const [inner, outer] = [target.getBoundingClientRect(), container.getBoundingClientRect()];
  if (inner.top >= outer.top && inner.bottom <= outer.bottom) return;
  container.scrollTop += inner.top - outer.top - Math.max((outer.height - inner.height) / 2, 0);
}

export function AnnotatedText({ text, entities, fact, passageIndex, onEntityClick }) {
  const container = useRef();
  const paragraphs = useMemo(() => splitParagraphs(text, entities), [text, entities]);
  // Preact skips an element that is identical to the previous one, so a selection renders only its own paragraphs.
  const plainElements = useMemo(() => paragraphs.map((paragraph) => renderParagraph(paragraph)), [paragraphs]);
  const elements = useMemo(
    () =>
      paragraphs.map((paragraph, index) =>
        fact?.evidence.some((passage) => hasOverlap(passage, paragraph))
          ? renderParagraph(paragraph, fact)
          : plainElements[index],
      ),
    [plainElements, fact],
  );
  useLayoutEffect(() => {
    scrollToPassage(container.current, passageIndex);
    // Scrolling lays out skipped paragraphs, which moves the passage.
    const frame = requestAnimationFrame(() => scrollToPassage(container.current, passageIndex));
    return () => cancelAnimationFrame(frame);
  }, [fact?.id, passageIndex]);
  const handleClick = ({ target }) =>
    target.dataset.entity && getSelection().isCollapsed && onEntityClick?.(target.dataset.entity);
  return html`<div
    ref=${container}
    class=${joinClasses("annotated-text", text.length > LONG_TEXT_LENGTH && "long")}
    tabindex="0"
    role="group"
    aria-label="Document text"
    onClick=${handleClick}
  >
    ${elements}
  </div>`;
}
