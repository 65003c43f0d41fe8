// The text on which a definition is tried, and what it finds there.

import { EmptyState } from "../../components/feedback.js";
import { SelectField, TextField } from "../../components/fields.js";
import { Confidence, EntityName, FactStatement } from "../../components/labels.js";
import { Evidence } from "../../components/sources.js";
import { serviceInfo } from "../../core/api.js";
import { formatCount } from "../../core/format.js";
import { html } from "../../core/html.js";
import { updateParameters } from "../../core/router.js";
import { getDraft, setDraft } from "../../state/drafts.js";
import { items } from "../../state/workspace.js";

const MAX_LISTED_RESULTS = 100;

const listExtractedItems = () => items.value.filter(({ status }) => status === "done").toReversed();

/** Returns the item with this id, or else the one that Extract last showed, or else the newest. */
function findTrialItem(itemId) {
  const id = itemId ?? getDraft("parameters:extract")?.item;
  return listExtractedItems().find((item) => item.id === id) ?? listExtractedItems()[0];
}

const getDraftName = (item) => `trial-text:${item?.id ?? ""}`;

export function getTrialText(itemId) {
  const item = findTrialItem(itemId);
  return getDraft(getDraftName(item)) ?? item?.documents.map(({ text }) => text).join("\n\n") ?? "";
}

export function TrialText({ itemId }) {
  const item = findTrialItem(itemId);
  const options = listExtractedItems().map(({ id, name }) => [id, name]);
  return html`
    <div class="panel-header">
      <h2 class="grow">Try it on a text</h2>
      ${
        item &&
        html`<${SelectField}
        label="Workspace item"
        isLabelHidden
        class="row-select"
        options=${options}
        value=${item.id}
        onChange=${(id) => updateParameters({ item: id })}
      />`
      }
    </div>
    <${TextField}
      label="Text to try it on"
      isLabelHidden
      class="padded"
      rows="6"
      placeholder="Paste a text. A trial stores nothing."
      value=${getTrialText(itemId)}
      onChange=${(text) => setDraft(getDraftName(item), text)}
    />
  `;
}

const renderFact = (fact) => html`<li>
  <div class="row top">
    <div class="grow">
      <${FactStatement} fact=${fact} isPlain />
      ${fact.confidence < serviceInfo.value.threshold && html`<span class="tag">hidden by default</span>`}
    </div>
    <${Confidence} fact=${fact} />
  </div>
  <${Evidence} fact=${fact} />
</li>`;

const renderEntity = (entity) =>
  html`<li>
    <${EntityName} entity=${entity} isPlain /><small>${formatCount(entity.mentions.length, "mention")}</small>
  </li>`;

/** `trial` has `facts` or `entities`. */
export function TrialResults({ trial }) {
  if (!trial) return null;
  const results = trial.facts ?? trial.entities;
  if (!results.length)
    return html`<${EmptyState} title="Nothing was found">Try other wording, closer to the text's.<//>`;
  return html`
    <h3 class="panel-header">
      ${trial.facts ? formatCount(results.length, "answer") : formatCount(results.length, "entity", "entities")}
    </h3>
    <ul class="list">${results.slice(0, MAX_LISTED_RESULTS).map(trial.facts ? renderFact : renderEntity)}</ul>
    ${
      results.length > MAX_LISTED_RESULTS &&
      html`<p class="panel-footer muted">
      The first ${MAX_LISTED_RESULTS} are listed.
    </p>`
    }
  `;
}
