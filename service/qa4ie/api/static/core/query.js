/** Returns "?name=value&…" or "". Omits null, undefined, false and "", and repeats the name for an array. */
export function formatQuery(parameters = {}) {
  const pairs = Object.entries(parameters)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => ![null, undefined, false, ""].includes(value));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}
