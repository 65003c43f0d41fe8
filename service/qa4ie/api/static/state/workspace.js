// The texts and files of the Extract view with their results. IndexedDB keeps them until the user removes them.
//
// An item has `id`, `name`, `status` (queued, running, done, failed or stopped), `input` (`{text, title, date}` or
// `{file, options}`), and then `error`, or `documents` (one response per row), `rowErrors` and `answers` (by row).

import { signal } from "@preact/signals";
import * as keyValue from "idb-keyval";
import { getMinimumThreshold, previewExtraction, serviceInfo, writeStore } from "../core/api.js";
import { rewriteDetail } from "../core/errors.js";
import { abbreviateText } from "../core/format.js";
import { setDraft } from "./drafts.js";
import { showError } from "./notifications.js";

const database = keyValue.createStore(`qa4ie:${location.pathname}`, "workspace");
let activeExtraction = null; // `{id, controller}`

/** Oldest first. */
export const items = signal([]);
/** The ids of the items that are being stored. */
export const storingIds = signal([]);

export const findItem = (id) => items.value.find((item) => item.id === id);
export const isPending = (item) => item.status === "queued" || item.status === "running";
export const isStored = (item) =>
  item.status === "done" && item.documents.every((document) => document.stored !== "no");
export const getEditDraftName = (id) => `edit:${id}`;

export async function loadWorkspace() {
  const savedItems = await keyValue.values(database).catch(() => []);
  items.value = savedItems
    .map((item) => (isPending(item) ? { ...item, status: "queued" } : item))
    .sort((a, b) => a.id.localeCompare(b.id));
  processQueue();
}

function saveItem(item) {
  items.value = findItem(item.id)
    ? items.value.map((other) => (other.id === item.id ? item : other))
    : [...items.value, item];
  return keyValue.set(item.id, item, database).catch(() => {
    showError(
      new Error(`This browser cannot keep “${item.name}”, so a reload will discard it. Store or download it first.`),
    );
  });
}

function updateItem(id, changes) {
  if (findItem(id)) saveItem({ ...findItem(id), ...changes });
}

function addItem(name, input, error) {
  const id = [Date.now(), items.value.length, Math.floor(Math.random() * 36 ** 3)]
    .map((part) => part.toString(36).padStart(3, "0"))
    .join("");
  saveItem({ id, name, input, error, status: error ? "failed" : "queued", answers: {} });
  processQueue();
  return id;
}

/** Queues a text, and returns the item's id. */
export const addText = ({ text, title, date }) => addItem(title.trim() || abbreviateText(text), { text, title, date });

/** Queues a file, and returns the item's id. */
export async function addFile(file) {
  const maxBytes = serviceInfo.value.limits.body_bytes;
  if (file.size > maxBytes) {
    return addItem(
      file.name,
      {},
      { message: `The file is larger than ${maxBytes / 2 ** 20} MB. Use the command line: qa4ie extract.` },
    );
  }
  try {
    // A copy, so that Store sends what was extracted even if the file has changed on disk.
    const copy = new File([await file.arrayBuffer()], file.name, { type: file.type });
    return addItem(file.name, { file: copy, options: {} });
  } catch {
    return addItem(
      file.name,
      {},
      { message: "The browser cannot read this file. If it is a directory, choose the files in it." },
    );
  }
}

export function retryItem(id, options) {
  updateItem(id, { status: "queued", error: undefined, answers: {}, input: { ...findItem(id).input, options } });
  processQueue();
}

export function stopItems(ids) {
  for (const id of ids) updateItem(id, { status: "stopped" });
  if (ids.includes(activeExtraction?.id)) activeExtraction.controller.abort();
}

export function removeItems(ids) {
  items.value = items.value.filter((item) => !ids.includes(item.id));
  if (ids.includes(activeExtraction?.id)) activeExtraction.controller.abort();
  for (const id of ids) setDraft(getEditDraftName(id), null);
  keyValue.delMany(ids, database).catch(showError);
}

/** `update` maps the row's list of answered questions to the new list. */
export function updateAnswers(id, row, update) {
  const { answers } = findItem(id) ?? {};
  if (answers) updateItem(id, { answers: { ...answers, [row]: update(answers[row] ?? []) } });
}

/** Stores an item. Its results are replaced by the stored ones, which obey earlier corrections and the saved schema. */
export async function storeItem(id) {
  if (storingIds.value.includes(id) || !findItem(id)) return;
  storingIds.value = [...storingIds.value, id];
  try {
    const { input } = findItem(id);
    const { body, query } = buildRequest(input);
    const response = await writeStore("POST", "extract", {
      body,
      query: { ...query, store: true, threshold: getMinimumThreshold() },
    });
    const results = parseResults(response, input);
    // The rows keep their indexes only if the same number of them succeeded.
    if (results.documents.length !== findItem(id)?.documents.length) {
      const storedCount = results.documents.length;
      throw new Error(`Only ${storedCount} of the rows were stored. ${results.rowErrors.at(-1) ?? ""}`);
    }
    updateItem(id, results);
  } finally {
    storingIds.value = storingIds.value.filter((other) => other !== id);
  }
}

export function markDocumentDeleted(documentId) {
  for (const item of items.value.filter(({ documents }) => documents?.some(({ id }) => id === documentId))) {
    updateItem(item.id, {
      documents: item.documents.map((document) =>
        document.id === documentId ? { ...document, stored: "no" } : document,
      ),
    });
  }
}

function buildRequest({ file, options, text, title, date }) {
  if (file) {
    const body = new FormData();
    body.append("file", file);
    return { body, query: { ...options, inferred: true, metadata: JSON.stringify({ file: file.name }) } };
  }
  // The first words are a title only if the store may keep text.
  const storedTitle = title.trim().toWellFormed() || (serviceInfo.value.store.keeps_text && abbreviateText(text));
  const metadata = storedTitle ? { title: storedTitle } : undefined;
  return { body: { text: text.toWellFormed(), date: date || undefined, metadata, inferred: true } };
}

function parseResults(response, input) {
  const results = response.results ?? [{ text: input.text?.toWellFormed(), ...response }];
  return {
    documents: results.filter((result) => !result.error),
    rowErrors: results.filter((result) => result.error).map(({ error }) => rewriteDetail(error.detail)),
  };
}

async function processQueue() {
  const item = items.value.find(({ status }) => status === "queued");
  if (activeExtraction || !item) return;
  const controller = new AbortController();
  activeExtraction = { id: item.id, controller };
  updateItem(item.id, { status: "running" });
  try {
    const { body, query } = buildRequest(item.input);
    const results = parseResults(await previewExtraction(body, { query, signal: controller.signal }), item.input);
    if (!results.documents.length) throw new Error(results.rowErrors[0] ?? "The file has no rows.");
    updateItem(item.id, { status: "done", ...results });
  } catch ({ message }) {
    if (!controller.signal.aborted) updateItem(item.id, { status: "failed", error: { message } });
  }
  activeExtraction = null;
  processQueue();
}
