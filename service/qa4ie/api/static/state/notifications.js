// The message that reports the outcome of the last action.

import { signal } from "@preact/signals";

/** `{message, isError, canUndo}`, or null. */
export const notification = signal(null);

export function showMessage(message, { canUndo = false } = {}) {
  notification.value = { message, canUndo };
}

export function showError(error) {
  notification.value = { message: error.message, isError: true };
}
