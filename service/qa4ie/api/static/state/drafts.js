// Typed input that outlives navigation and reloads, until the tab is closed.

import { signal } from "@preact/signals";

const drafts = new Map();
const unsavedNames = new Set();
const getStorageName = (name) => `qa4ie:${location.pathname}:${name}`;

function getDraftSignal(name) {
  if (!drafts.has(name)) drafts.set(name, signal(JSON.parse(sessionStorage.getItem(getStorageName(name)))));
  return drafts.get(name);
}

/** Returns the draft, or null. A component that calls it renders again when the draft changes. */
export const getDraft = (name) => getDraftSignal(name).value;

/** Null discards the draft. */
export function setDraft(name, value) {
  getDraftSignal(name).value = value;
  unsavedNames.delete(name);
  sessionStorage.removeItem(getStorageName(name));
  try {
    if (value !== null) sessionStorage.setItem(getStorageName(name), JSON.stringify(value));
  } catch {
    unsavedNames.add(name); // it exceeds the storage quota
  }
}

/** Returns the fields of a form's draft, and a function that changes some of them. */
export function getFormDraft(name, defaults) {
  const getFields = () => ({ ...defaults, ...getDraft(name) });
  return [getFields(), (changes) => setDraft(name, { ...getFields(), ...changes })];
}

addEventListener("beforeunload", (event) => unsavedNames.size && event.preventDefault());
