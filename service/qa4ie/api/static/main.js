// The application shell: navigation, the current view, notifications and the API key prompt.

import { render } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { ApiKeyDialog } from "./components/api-key-dialog.js";
import { EmptyState, ErrorNotice, Heading, Resource } from "./components/feedback.js";
import { Notification } from "./components/notification.js";
import { apiKeyPrompt, getJson, serviceInfo } from "./core/api.js";
import { useResource } from "./core/hooks.js";
import { html } from "./core/html.js";
import { buildHref, route } from "./core/router.js";
import { getDraft, setDraft } from "./state/drafts.js";
import { loadWorkspace } from "./state/workspace.js";
import { DocumentView } from "./views/documents/document.js";
import { DocumentListView } from "./views/documents/list.js";
import { EntityView } from "./views/explore/entity.js";
import { SearchView } from "./views/explore/search.js";
import { ExtractView, useFileDrop } from "./views/extract/extract.js";
import { HistoryView } from "./views/review/history.js";
import { QueueView } from "./views/review/queue.js";
import { SchemaView } from "./views/schema/schema.js";

const SECTION_LABELS = {
  extract: "Extract",
  explore: "Explore",
  review: "Review",
  schema: "Schema",
  documents: "Documents",
};
// A change of the `identifier` parameter starts a new instance of the view.
const VIEWS = new Map(
  Object.entries({
    extract: { section: "extract", View: ExtractView, identifier: "item" },
    explore: { section: "explore", View: SearchView },
    entity: { section: "explore", View: EntityView, identifier: "key" },
    review: { section: "review", View: QueueView },
    history: { section: "review", View: HistoryView },
    schema: { section: "schema", View: SchemaView },
    documents: { section: "documents", View: DocumentListView },
    document: { section: "documents", View: DocumentView, identifier: "id" },
  }),
);

/** Each link returns to the search, filters or result that its section's main view last showed. */
function Navigation() {
  const { view, parameters } = route.value;
  useEffect(() => {
    if (Object.hasOwn(SECTION_LABELS, view)) setDraft(`parameters:${view}`, parameters);
  }, [view, parameters]);
  return html`<nav aria-label="Sections">
    ${Object.entries(SECTION_LABELS).map(
      ([section, label]) =>
        html`<a
          href=${buildHref(section, getDraft(`parameters:${section}`) ?? {})}
          aria-current=${section === VIEWS.get(view)?.section ? "page" : undefined}
        >
          ${label}
        </a>`,
    )}
  </nav>`;
}

function UnknownView() {
  return html`<div class="page">
    <${Heading}>Page not found<//>
    <${EmptyState} title="No view has this address"><a href=${buildHref("extract")}>Go to Extract</a><//>
  </div>`;
}

function ErrorBoundary({ children }) {
  const [error, reset] = useErrorBoundary(reportError);
  return error ? html`<div class="page"><${ErrorNotice} error=${error} onRetry=${reset} /></div>` : children;
}

function CurrentView() {
  const { view, parameters } = route.value;
  const { View = UnknownView, identifier } = VIEWS.get(view) ?? {};
  const instanceKey = `${view}:${parameters[identifier]}`;
  const isInitial = useRef(true);
  useFileDrop();
  useLayoutEffect(() => {
    if (!isInitial.current) {
      scrollTo(0, 0);
      document.querySelector("main").focus({ preventScroll: true });
    }
    isInitial.current = false;
  }, [instanceKey]);
  return html`<${ErrorBoundary} key=${instanceKey}><${View} parameters=${parameters} /><//>`;
}

async function initialize() {
  serviceInfo.value = await getJson("info");
  await loadWorkspace();
  return true;
}

function App() {
  const initialization = useResource(initialize, [], { isLive: false });
  return html`
    <header class="app-header">
      <a class="brand" href=${buildHref("extract")}><img src="page/icon.svg" alt="" width="24" height="24" />qa4ie</a>
      <${Navigation} />
      <a class="api-link" href="docs">API</a>
    </header>
    <main tabindex="-1">
      ${
        initialization.data
          ? html`<${CurrentView}
      />`
          : html`<div class="page"><${Resource} resource=${initialization} /></div>`
      }
      <${Notification} />
    </main>
    ${apiKeyPrompt.value && html`<${ApiKeyDialog} prompt=${apiKeyPrompt.value} />`}
  `;
}

render(html`<${App} />`, document.getElementById("app"));
