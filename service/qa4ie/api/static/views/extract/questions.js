// The form that asks a question of the displayed document, and the answers' groups in its table.

import { ErrorNotice } from "../../components/feedback.js";
import { handleSubmit, TextField } from "../../components/fields.js";
import { formatCount } from "../../core/format.js";
import { useAction } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { askQuestion, SUBJECT } from "../../core/questions.js";
import { buildHref, route, updateParameters } from "../../core/router.js";
import { getDraft, setDraft } from "../../state/drafts.js";
import { updateAnswers } from "../../state/workspace.js";

const omitQuestion = (answers, question) => answers.filter((answer) => answer.question !== question);

function AnswerHeader({ item, row, answer, visibleCount }) {
  const { question, template, facts } = answer;
  const hiddenCount = facts.length - visibleCount;
  const showHidden = () =>
    updateParameters({ threshold: Math.floor(Math.min(...facts.map((fact) => fact.confidence)) * 100) / 100 });
  return html`<div class="row compact">
    <strong class="grow">${question}</strong>
    ${!facts.length && html`<span class="tag" role="status">No answer</span>`}
    ${
      hiddenCount > 0 &&
      html`<button type="button" class="text" onClick=${showHidden}>
      Show ${formatCount(hiddenCount, "less confident answer")}
    </button>`
    }
    <a class="button text" href=${buildHref("schema", { question: template, item: item.id })}>Save as relation</a>
    <button
      type="button"
      class="icon"
      aria-label=${`Remove the question “${question}”`}
      onClick=${() => updateAnswers(item.id, row, (answers) => omitQuestion(answers, question))}
    >
      ×
    </button>
  </div>`;
}

/** Returns the `answerGroups` of `Reader`, newest first. */
export const buildAnswerGroups = (item, row, threshold) =>
  (item.answers[row] ?? []).map((answer) => {
    const facts = answer.facts.filter((fact) => fact.confidence >= threshold);
    return {
      key: answer.question,
      facts,
      header: html`<${AnswerHeader} item=${item} row=${row} answer=${answer} visibleCount=${facts.length} />`,
    };
  });

export function QuestionForm({ item, row }) {
  const draftName = `question:${item.id}`;
  const getInput = () => getDraft(draftName) ?? "";
  const asking = useAction(async () => {
    const input = getInput(); // the last key press may not have been rendered yet
    const answer = await askQuestion(input.trim().toWellFormed(), item.documents[row]);
    updateAnswers(item.id, row, (answers) => [answer, ...omitQuestion(answers, answer.question)]);
    if (getInput() === input) setDraft(draftName, null);
    if (route.value.view !== "extract" || route.value.parameters.item !== item.id) return;
    updateParameters({ fact: answer.facts[0]?.id });
    requestAnimationFrame(() => document.querySelector(".group-row")?.scrollIntoView({ block: "nearest" }));
  });
  return html`<form class="panel-footer question-form stack tight" onSubmit=${handleSubmit(asking.run)}>
    <${ErrorNotice} error=${asking.error} />
    <div class="button-group">
      <${TextField}
        label="Your own question"
        isLabelHidden
        class="grow"
        required
        maxlength="1000"
        placeholder=${`Ask: Who advises ${SUBJECT}?`}
        value=${getInput()}
        onChange=${(value) => setDraft(draftName, value)}
      />
      <button aria-disabled=${asking.isPending}>${asking.isPending ? "Asking…" : "Ask"}</button>
    </div>
  </form>`;
}
