// All corrections, newest first. Each can be undone.

import { EmptyState, PagedList } from "../../components/feedback.js";
import { ActionButton } from "../../components/fields.js";
import { EntityName } from "../../components/labels.js";
import { formatCount, formatQualifiers, formatTimestamp } from "../../core/format.js";
import { usePages } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { undoCorrection } from "../../state/corrections.js";
import { ReviewHeader } from "./header.js";

const KIND_LABELS = { add: "added", merge: "merged", split: "split", rename: "renamed", link: "relinked" };

function CorrectionSubject({ correction }) {
  const { kind, entities, relation, name, qualifiers } = correction;
  const names = entities.map((entity) =>
    entity
      ? html`<${EntityName} entity=${entity} />`
      : html`<span class="muted">an entity that is no longer stored</span>`,
  );
  if (relation) {
    const period = formatQualifiers(qualifiers ?? {});
    return html`${names[0]} <span class="muted">
      ${relation.label}</span> ${names[1]}${
        period &&
        html`<span class="tag">${period}
    </span>`
      }`;
  }
  if (kind === "split") return html`${names[1]} <span class="muted">from</span> ${names[0]}`;
  if (kind === "rename") return html`${names[0]} <span class="muted">to</span> “${name}”`;
  if (kind === "merge")
    return html`${formatCount(entities.length, "entity", "entities")} <span class="muted">into</span> ${names[0]}`;
  return names[entities.findLastIndex(Boolean)] ?? names[0];
}

function CorrectionItem({ correction }) {
  const label = correction.review ?? KIND_LABELS[correction.kind];
  return html`<li class="row">
    <span class="kind"><span class=${`tag ${label}`}>${label}</span></span>
    <div class="grow">
      <${CorrectionSubject} correction=${correction} />
      <small>${[formatTimestamp(correction.created_at), correction.note].filter(Boolean).join(" · ")}</small>
    </div>
    <${ActionButton} action=${() => undoCorrection(correction.id)}>Undo<//>
  </li>`;
}

export function HistoryView() {
  const pages = usePages("corrections", "corrections", { order: "newest" });
  const empty = html`<${EmptyState} title="No corrections yet">
    Reviews, added facts, merges and splits are listed here, and each can be undone.
  <//>`;
  return html`<div class="page stack">
    <${ReviewHeader} />
    <section class="panel" aria-label="Corrections">
      <${PagedList} pages=${pages} empty=${empty}>
        ${(corrections) => html`<ul class="list">
          ${corrections.map((correction) => html`<${CorrectionItem} key=${correction.id} correction=${correction} />`)}
        </ul>`}
      <//>
    </section>
  </div>`;
}
