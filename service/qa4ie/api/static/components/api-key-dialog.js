import { useState } from "preact/hooks";
import { html } from "../core/html.js";
import { FormDialog } from "./dialog.js";
import { TextField } from "./fields.js";

export function ApiKeyDialog({ prompt }) {
  const [apiKey, setApiKey] = useState("");
  const hint = prompt.wasRejected ? "That key was refused. Try again." : "It is kept until you close this tab.";
  return html`<${FormDialog}
    title="This service needs its API key"
    submitLabel="Use this key"
    onSubmit=${() => prompt.resolve(apiKey.trim())}
    onClose=${() => prompt.resolve(null)}
  >
    <${TextField}
      label="API key"
      type="password"
      required
      pattern="[ -~]+"
      hint=${hint}
      value=${apiKey}
      onChange=${setApiKey}
    />
  <//>`;
}
