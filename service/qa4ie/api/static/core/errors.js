// Rewrites the API's error messages, which name options, routes and JSON fields, in terms of the page's fields.

const FIELD_LABELS = {
  date: "Date",
  documents: "Documents",
  entity_types: "Entity type",
  id: "Name",
  kb_id: "Knowledge base entry",
  label: "Name",
  name: "Name",
  note: "Note",
  object: "Object",
  "object.unit": "Unit",
  objects: "Object types",
  q: "Search",
  qualifiers: "Period",
  "qualifiers.amount.unit": "Currency",
  "qualifiers.amount.value": "Amount",
  "qualifiers.end_time": "Until",
  "qualifiers.point_in_time": "On",
  "qualifiers.start_time": "From",
  question: "Question",
  relations: "Question",
  subject: "Subject",
  subjects: "Subject types",
  text: "Text",
  valid_at: "Valid at",
};
const REWRITES = [
  [/with --text-column, or text_column= in the query/g, "under “Text column”"],
  [/\(--encoding, or encoding= in the query\)/g, "under “Encoding”"],
  [/with --input-format, or input_format= in the query/g, "under “Format”"],
  [/with --sheet/g, "under “Sheet”"],
  [/`collection`/g, "“Collection”"],
  [/end_time is before start_time/g, "“Until” is before “From”"],
  [/String should match pattern '\^\[A-Z\]\{3\}\$'/g, "use a three-letter code, such as USD"],
  [/(?<=\. )[^.]*\b(?:GET|POST|PUT|PATCH|DELETE) [^.]*\.\s*/g, ""],
];

export function rewriteDetail(detail) {
  const labelled = detail.replace(/(?<=^|\. )(?:\w+\[\d+\]\.)?([a-z_.]+)(?:\[\d+\])?: /g, (prefix, field) =>
    Object.hasOwn(FIELD_LABELS, field) ? `${FIELD_LABELS[field]}: ` : prefix,
  );
  return REWRITES.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), labelled).trim();
}

export class ServiceError extends Error {
  /** `type` is the problem document's type. It is kept without its URN prefix. */
  constructor(detail, type = "") {
    super(rewriteDetail(detail));
    this.type = type.replace("urn:qa4ie:", "");
  }
}
