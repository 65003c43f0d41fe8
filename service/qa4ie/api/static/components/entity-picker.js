import { useId, useState } from "preact/hooks";
import { getJson } from "../core/api.js";
import { useDebouncedValue, useResource } from "../core/hooks.js";
import { html } from "../core/html.js";
import { Field } from "./fields.js";
import { EntitySummary, formatEntitySummary, hasNamesake } from "./labels.js";

const MAX_OPTIONS = 6;

const searchStore = async (q, signal) => (await getJson("entities", { q, limit: MAX_OPTIONS }, signal)).entities;

export async function searchKnowledgeBase(q, signal) {
  const { candidates } = await getJson("kb/search", { q, limit: MAX_OPTIONS }, signal);
  return candidates.map((candidate) => ({ ...candidate, name: candidate.kb_label }));
}

/** A combobox. `value` is the selected entity, or null while the text names none. */
export function EntityPicker({ label, value, onChange, search = searchStore, excludedKey, required, hint }) {
  const id = useId();
  const [text, setText] = useState("");
  const [activeIndex, setActiveIndex] = useState(0);
  const query = value ? "" : text.trim();
  const debouncedQuery = useDebouncedValue(query);
  const matches = useResource(
    async (signal) => (debouncedQuery ? search(debouncedQuery, signal) : []),
    [debouncedQuery],
  );
  const isCurrent = query === debouncedQuery && !matches.isLoading;
  const options = query ? (matches.data ?? []).filter(({ key }) => key !== excludedKey) : [];

  const handleInput = (event) => {
    setText(event.target.value);
    setActiveIndex(0);
    onChange(null);
  };
  const handleKey = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!query || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step && options.length) setActiveIndex((activeIndex + step + options.length) % options.length);
    else if (isCurrent && options[activeIndex]) onChange(options[activeIndex]);
  };
  const noMatchMessage = query && isCurrent && !options.length && (matches.error?.message ?? "Nothing has this name.");
  const description = value ? formatEntitySummary(value) : noMatchMessage || hint;

  return html`<${Field} id=${id} label=${label} hint=${description}>
    <input
      id=${id} role="combobox" autocomplete="off" maxlength="300" placeholder="Search by name" required=${required}
      aria-autocomplete="list" aria-expanded=${options.length > 0} aria-controls=${`${id}-options`}
      aria-activedescendant=${options[activeIndex] && `${id}-${activeIndex}`}
      aria-describedby=${description ? `${id}-hint` : undefined}
      ref=${(input) => input?.setCustomValidity(query ? "Choose an entry from the list." : "")}
      value=${value?.name ?? text} onInput=${handleInput} onKeyDown=${handleKey}
    />
    <ul id=${`${id}-options`} class="options" role="listbox" aria-label="Matches" hidden=${!options.length}>
      ${options.map(
        (option, index) => html`<li
          key=${option.key}
          id=${`${id}-${index}`}
          role="option"
          aria-selected=${index === activeIndex}
          onMouseDown=${(event) => event.preventDefault()}
          onClick=${() => onChange(option)}
        >
          ${option.name}<${EntitySummary} entity=${option} isAmbiguous=${hasNamesake(option, matches.data)} />
        </li>`,
      )}
    </ul>
  <//>`;
}
