// The current view and its parameters. They are in the URL's fragment, so they work under any path prefix,
// and searched names do not reach a proxy's log through a page load.

import { signal } from "@preact/signals";
import { formatQuery } from "./query.js";

function parseLocation() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)(.*)$/s);
  return { view: view || "extract", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = signal(parseLocation());
addEventListener("hashchange", () => (route.value = parseLocation()));

export const buildHref = (view, parameters) => `#/${view}${formatQuery(parameters)}`;

export function navigate(view, parameters, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", buildHref(view, parameters));
  route.value = parseLocation();
}

/** Changes parameters of the current view without adding a history entry. */
export function updateParameters(changes) {
  navigate(route.value.view, { ...route.value.parameters, ...changes }, { replace: true });
}
