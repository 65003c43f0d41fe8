// Requests to the service. Paths are relative, because it may run under a prefix.

import { signal } from "@preact/signals";
import { ServiceError } from "./errors.js";
import { formatQuery } from "./query.js";

const API_KEY_STORAGE_NAME = "qa4ie-key";
// For a proxy's responses, which are not problem documents.
const FALLBACK_DETAILS = {
  413: "This is larger than the server accepts. Try a smaller part.",
  502: "The service is not running. Try again in a moment.",
  504: "The service took too long. Try a shorter text.",
};

/** The response of GET /info. It is set before any view renders. */
export const serviceInfo = signal(null);
/** Incremented after each write, so that the views reload their data. */
export const storeVersion = signal(0);
/** While the user is asked for the API key: `{promise, resolve, wasRejected}`. */
export const apiKeyPrompt = signal(null);

/** Returns the response, or throws ServiceError. `body` is FormData or a JSON value. */
export async function sendRequest(method, path, options = {}) {
  const { query, body, signal } = options;
  const apiKey = sessionStorage.getItem(API_KEY_STORAGE_NAME);
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(path + formatQuery(query), {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      ...(apiKey && { Authorization: `Bearer ${apiKey}` }),
      ...(isJson && { "Content-Type": "application/json" }),
    },
  }).catch((error) => {
    throw signal?.aborted
      ? error
      : new ServiceError("The service does not respond. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (apiKey === sessionStorage.getItem(API_KEY_STORAGE_NAME)) await promptForApiKey(apiKey !== null);
    return sendRequest(method, path, options);
  }
  const problem = await response.json().catch(() => ({}));
  const detail =
    problem.detail ?? FALLBACK_DETAILS[response.status] ?? `The server responded with status ${response.status}.`;
  throw new ServiceError(detail, problem.type);
}

export const getJson = async (path, query, signal) => (await sendRequest("GET", path, { query, signal })).json();

/** Sends a request that changes the store, and returns its JSON body, if any. */
export async function writeStore(method, path, options) {
  const response = await sendRequest(method, path, options);
  const result = response.status === 204 ? null : await response.json();
  storeVersion.value += 1;
  return result;
}

/** Extracts from `body` without storing anything, down to the lowest confidence that the store keeps. */
export async function previewExtraction(body, { query, signal } = {}) {
  const options = { ...query, store: "false", threshold: getMinimumThreshold() };
  return (await sendRequest("POST", "extract", { body, query: options, signal })).json();
}

export const buildPath = (collection, id) => `${collection}/${encodeURIComponent(id)}`;

export const getMinimumThreshold = () =>
  Math.min(serviceInfo.value.store.lowest_confidence, serviceInfo.value.threshold);

/** Returns the threshold in a view's parameters, or else the reader's. */
export function getThreshold(parameters) {
  const threshold = Number.parseFloat(parameters.threshold);
  return threshold >= 0 && threshold <= 1 ? threshold : serviceInfo.value.threshold;
}

/** Concurrent requests share one prompt. */
async function promptForApiKey(wasRejected) {
  apiKeyPrompt.value ??= { ...Promise.withResolvers(), wasRejected };
  const apiKey = await apiKeyPrompt.value.promise;
  apiKeyPrompt.value = null;
  if (!apiKey) throw new ServiceError("This service needs its API key.", "unauthorized");
  sessionStorage.setItem(API_KEY_STORAGE_NAME, apiKey);
}
