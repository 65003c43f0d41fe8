// Headings, and the loading, empty and error states.

import { useEffect } from "preact/hooks";
import { html } from "../core/html.js";

/** The view's heading, which is also the tab's title. `children` is a string. */
export function Heading({ children }) {
  useEffect(() => {
    document.title = `${children} · qa4ie`;
  }, [children]);
  return html`<h1>${children}</h1>`;
}

export function EmptyState({ title, children }) {
  return html`<div class="empty-state"><strong>${title}</strong>${children && html`<p>${children}</p>`}</div>`;
}

export function ErrorNotice({ error, onRetry }) {
  return (
    error &&
    html`<div class="notice error" role="alert">
      <span>${error.message}</span>
      ${onRetry && html`<button type="button" onClick=${onRetry}>Try again</button>`}
    </div>`
  );
}

/** Renders `children(data)` for a result of `useResource`. */
export function Resource({ resource, children }) {
  if (resource.error) return html`<${ErrorNotice} error=${resource.error} onRetry=${resource.retry} />`;
  return resource.data ? children(resource.data) : html`<p class="loading" role="status">Loading…</p>`;
}

/** Renders `children(items)` and a button for the next page, or else `empty`, for a result of `usePages`. */
export function PagedList({ pages, empty, children }) {
  const renderItems = ({ items, hasMore }) => html`
    ${items.length ? children(items) : empty}
    ${
      hasMore &&
      html`<button
      type="button"
      class="show-more"
      aria-disabled=${pages.isLoading}
      onClick=${pages.loadMore}
    >
      Show more
    </button>`
    }
  `;
  return html`<${Resource} resource=${pages}>${renderItems}<//>`;
}
