// Sends corrections to the store, and keeps the stack that Undo pops.

import { signal } from "@preact/signals";
import { buildPath, writeStore } from "../core/api.js";
import { formatCount, formatFact } from "../core/format.js";
import { showError, showMessage } from "./notifications.js";

const undoStack = [];
let lastTask = Promise.resolve();

/** The outcome ("accepted", "rejected" or "edited") by fact id, for a list that is not reloaded after each write. */
export const decisions = signal({});
/** `{factId}` of the last undone correction. */
export const lastUndone = signal(null);

/** Runs corrections in order, so that Undo reverts the last one even while it is pending. */
function enqueueTask(task) {
  const result = lastTask.then(task);
  lastTask = result.catch(() => {});
  return result;
}

function setDecision(factId, decision) {
  if (factId) decisions.value = { ...decisions.value, [factId]: decision };
}

async function deleteCorrections(ids) {
  for (const id of ids.filter(Boolean).toReversed()) await writeStore("DELETE", buildPath("corrections", id));
}

function recordCorrection(message, correctionIds, { factId, decision, revert } = {}) {
  const canUndo = Boolean(revert) || correctionIds.some(Boolean);
  const previousDecision = decisions.value[factId];
  if (canUndo)
    undoStack.push({ message, factId, previousDecision, revert: revert ?? (() => deleteCorrections(correctionIds)) });
  setDecision(factId, decision);
  showMessage(message, { canUndo });
}

const sendReview = (fact, review) => writeStore("PATCH", buildPath("facts", fact.id), { body: { review } });

/** `review` is "accepted", "rejected", or null to remove the review. */
export const reviewFact = (fact, review) =>
  enqueueTask(async () => {
    const { correction } = await sendReview(fact, review);
    const verb = { accepted: "Accepted", rejected: "Rejected" }[review] ?? "Removed the review of";
    const revert = review ? undefined : () => sendReview(fact, fact.review);
    recordCorrection(`${verb} “${formatFact(fact)}”.`, [correction], { factId: fact.id, decision: review, revert });
  });

/** Adds a fact. If it replaces a different one, that is rejected, and one Undo reverts both. */
export const saveFact = (body, replacedFact) =>
  enqueueTask(async () => {
    const fact = await writeStore("POST", "facts", { body });
    const correctionIds = [fact.correction];
    if (replacedFact && replacedFact.id !== fact.id) {
      const rejected = await sendReview(replacedFact, "rejected").catch(async (error) => {
        await deleteCorrections(correctionIds);
        throw error;
      });
      correctionIds.push(rejected.correction);
    }
    const message = `${replacedFact ? "Changed the fact to" : "Added"} “${formatFact(fact)}”.`;
    recordCorrection(message, correctionIds, { factId: replacedFact?.id, decision: "edited" });
  });

const correctEntity = (method, path, body, formatMessage) =>
  enqueueTask(async () => {
    const entity = await writeStore(method, path, { body });
    recordCorrection(formatMessage(entity), entity.corrections);
    return entity;
  });

export const mergeEntities = (keys) =>
  correctEntity("POST", "entities/merge", { keys }, ({ name }) => `Merged into “${name}”.`);

export const splitEntity = (key, documents) =>
  correctEntity(
    "POST",
    "entities/split",
    { key, documents },
    ({ name }) => `Moved ${formatCount(documents.length, "document")} to a separate “${name}”.`,
  );

export const updateEntity = (key, body) =>
  correctEntity("PATCH", buildPath("entities", key), body, ({ name }) => `Updated “${name}”.`);

export const undoLastCorrection = () =>
  enqueueTask(async () => {
    const entry = undoStack.at(-1);
    if (!entry) return showMessage("Nothing to undo in this tab. Review → History lists earlier corrections.");
    await entry.revert().catch((error) => {
      if (error.type !== "unknown-correction") throw error; // otherwise it was already undone, from the history
    });
    undoStack.pop();
    setDecision(entry.factId, entry.previousDecision);
    lastUndone.value = { factId: entry.factId };
    showMessage(`Undone: ${entry.message}`);
  }).catch(showError);

export const undoCorrection = (id) =>
  enqueueTask(async () => {
    await deleteCorrections([id]);
    showMessage("The correction was undone.");
  });
