// The Schema view: write a relation or an entity type, try it on a text, save it, and manage the saved ones.

import { useLayoutEffect } from "preact/hooks";
import { Heading, Resource } from "../../components/feedback.js";
import { getJson } from "../../core/api.js";
import { useResource } from "../../core/hooks.js";
import { html } from "../../core/html.js";
import { buildHref, updateParameters } from "../../core/router.js";
import { getFormDraft } from "../../state/drafts.js";
import { DefinitionEditor, getDefinitionDraftName } from "./editor.js";
import { KINDS } from "./kinds.js";
import { BuiltInRelations, SavedDefinitions } from "./saved.js";

async function loadDefinitions(signal) {
  const loadKind = async ({ path, listField }) => (await getJson(path, {}, signal))[listField];
  const [relations, types] = await Promise.all([KINDS.relations, KINDS.types].map(loadKind));
  return { types, relations: relations.filter(({ saved }) => saved), builtIn: relations.filter(({ saved }) => !saved) };
}

export function SchemaView({ parameters }) {
  const tab = Object.hasOwn(KINDS, parameters.tab) ? parameters.tab : "relations";
  const kind = KINDS[tab];
  const resource = useResource(loadDefinitions, []);
  // The link "Save as relation" supplies a question, which moves into the form.
  useLayoutEffect(() => {
    if (!parameters.question) return;
    const [, updateFields] = getFormDraft(getDefinitionDraftName(KINDS.relations), KINDS.relations.emptyFields);
    updateFields({ question: parameters.question });
    updateParameters({ question: null });
  }, [parameters.question]);

  const renderTab = ([name, { tabLabel }]) =>
    html`<a
      href=${buildHref("schema", { tab: name, item: parameters.item })}
      aria-current=${name === tab ? "page" : undefined}
    >
      ${tabLabel}
    </a>`;
  const renderDefinitions = (definitions) => {
    const saved = definitions[tab].find(({ id }) => id === parameters.edit);
    return html`
      <${DefinitionEditor}
        key=${`${tab}:${saved?.id}`}
        kind=${kind}
        saved=${saved}
        entityTypes=${definitions.types}
        itemId=${parameters.item}
      />
      <${SavedDefinitions} kind=${kind} definitions=${definitions[tab]} parameters=${parameters} />
      ${kind === KINDS.relations && html`<${BuiltInRelations} relations=${definitions.builtIn} />`}
    `;
  };
  return html`<div class="page stack">
    <div class="page-header">
      <${Heading}>Schema<//>
      <nav class="tabs grow" aria-label="Schema">${Object.entries(KINDS).map(renderTab)}</nav>
    </div>
    <${Resource} resource=${resource}>${renderDefinitions}<//>
  </div>`;
}
