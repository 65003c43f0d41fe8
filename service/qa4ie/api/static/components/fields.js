// Labelled form controls. `onChange` receives the new value.

import { useId } from "preact/hooks";
import { getMinimumThreshold } from "../core/api.js";
import { formatPercent } from "../core/format.js";
import { useAction } from "../core/hooks.js";
import { html, joinClasses } from "../core/html.js";
import { showError } from "../state/notifications.js";

export function Field({ id, label, hint, isLabelHidden, class: className, children }) {
  return html`<div class=${joinClasses("field", className)}>
    <label for=${id} class=${isLabelHidden && "visually-hidden"}>${label}</label>
    ${children}
    ${hint && html`<small id=${`${id}-hint`}>${hint}</small>`}
  </div>`;
}

/** With `rows`, it is a text area. */
export function TextField({ label, hint, isLabelHidden, class: className, onChange, ...attributes }) {
  const id = useId();
  return html`<${Field} ...${{ id, label, hint, isLabelHidden }} class=${className}>
    <${attributes.rows ? "textarea" : "input"}
      id=${id}
      autocomplete="off"
      aria-describedby=${hint && `${id}-hint`}
      onInput=${(event) => onChange(event.target.value)}
      ...${attributes}
    />
  <//>`;
}

export function DateField(properties) {
  return html`<${TextField}
    placeholder="YYYY-MM-DD"
    pattern="\\d{4}(-\\d\\d){0,2}"
    title="A year, month or day, such as 2024, 2024-05 or 2024-05-17"
    ...${properties}
  />`;
}

export function SearchField(properties) {
  return html`<${TextField}
    type="search"
    class="search"
    isLabelHidden
    maxlength="300"
    placeholder=${properties.label}
    ...${properties}
  />`;
}

/** `options` is a list of `[value, label]`. */
export function SelectField({ label, isLabelHidden, class: className, options, value, onChange, ...attributes }) {
  const id = useId();
  return html`<${Field} ...${{ id, label, isLabelHidden }} class=${className}>
    <select id=${id} value=${value ?? ""} onChange=${(event) => onChange(event.target.value)} ...${attributes}>
      ${options.map(([optionValue, text]) => html`<option key=${optionValue} value=${optionValue}>${text}</option>`)}
    </select>
  <//>`;
}

export function Checkbox({ checked, onChange, children }) {
  return html`<label class="checkbox">
    <input type="checkbox" checked=${Boolean(checked)} onChange=${(event) => onChange(event.target.checked)} />
    <span>${children}</span>
  </label>`;
}

/** Selects any number of `options`, a list of `[value, label]`. */
export function CheckboxGroup({ legend, options, values, onChange, class: className }) {
  const toggleValue = (value) => (checked) =>
    onChange(checked ? [...values, value] : values.filter((other) => other !== value));
  return html`<fieldset class=${className}>
    <legend>${legend}</legend>
    ${options.map(
      ([value, label]) => html`<${Checkbox}
      key=${value}
      checked=${values.includes(value)}
      onChange=${toggleValue(value)}
    >
      ${label}
    <//>`,
    )}
  </fieldset>`;
}

export function ThresholdSlider({ value, onChange }) {
  const id = useId();
  return html`<div class="slider">
    <label for=${id}>Confidence from</label>
    <input
      id=${id}
      type="range"
      min=${Math.floor(getMinimumThreshold() * 100) / 100}
      max="1"
      step="0.01"
      value=${value}
      aria-valuetext=${formatPercent(value)}
      onInput=${(event) => onChange(event.target.value)}
    />
    <span class="number" aria-hidden="true">${formatPercent(value)}</span>
  </div>`;
}

/** Runs an asynchronous `action` and reports its failure. Unlike `disabled`, `aria-disabled` keeps the focus. */
export function ActionButton({ action, pendingLabel, children, ...attributes }) {
  const { run, isPending } = useAction(() => action().catch(showError));
  return html`<button type="button" aria-disabled=${isPending} onClick=${run} ...${attributes}>
    ${(isPending && pendingLabel) || children}
  </button>`;
}

/** Returns a submit handler that calls `action` instead of navigating. */
export const handleSubmit = (action) => (event) => {
  event.preventDefault();
  action();
};
