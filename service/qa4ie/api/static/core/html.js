// The template tag of all components. Interpolated values become text nodes or attribute values, never markup.

import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);

export const joinClasses = (...names) => names.filter(Boolean).join(" ");
