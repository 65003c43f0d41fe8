// Formats numbers, dates, types, qualifiers and document titles for display.

export const TYPE_LABELS = {
  PER: "person",
  ORG: "organisation",
  LOC: "place",
  MISC: "other name",
  TIME: "date",
  NUM: "number",
  VALUE: "term",
};
const TITLE_FIELDS = ["title", "headline", "subject", "name", "file", "filename", "source", "url"];
const URL_FIELDS = ["url", "link", "source"];
const MAX_TITLE_LENGTH = 70;
const DIGEST_PREFIX = /^[0-9a-f]{32,}(?:#|$)/;

export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;

export const formatPercent = (fraction) => `${Math.round(fraction * 100)}%`;

export const formatType = (entity) => entity.custom_type ?? TYPE_LABELS[entity.type];

export const formatTimestamp = (timestamp) =>
  new Date(timestamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** Formats an ISO 8601 date at its own precision: "2019", "Mar 2019" or "4 Mar 2019". */
export function formatDate(date) {
  const [, year, month, day] = date.match(/^([1-9]\d{3})-(\d\d)(?:-(\d\d))?/) ?? [];
  if (!year) return date;
  const options = { timeZone: "UTC", year: "numeric", month: "short", day: day && "numeric" };
  return new Date(Date.UTC(year, month - 1, day ?? 1)).toLocaleDateString("en-GB", options);
}

export function formatQualifiers({ start_time: start, end_time: end, point_in_time: point, amount, former }) {
  const parts = [
    former && "former",
    start && end && `${formatDate(start)} – ${formatDate(end)}`,
    start && !end && `from ${formatDate(start)}`,
    end && !start && `until ${formatDate(end)}`,
    point && formatDate(point),
    amount && `${amount.unit ?? ""} ${amount.value.toLocaleString("en")}`.trim(),
  ];
  return parts.filter(Boolean).join(", ");
}

export const formatFact = ({ subject, relation, object }) => `${subject.name} – ${relation.label} – ${object.name}`;

/** Returns the first words of `text`. */
export function abbreviateText(text) {
  const start = text
    .trimStart()
    .slice(0, 2 * MAX_TITLE_LENGTH)
    .replace(/\s+/g, " ")
    .trim();
  if (start.length <= MAX_TITLE_LENGTH) return start;
  return `${start
    .slice(0, MAX_TITLE_LENGTH)
    .replace(/[.,;:]? \S*$/, "")
    .toWellFormed()}…`;
}

const getStringFields = (metadata, names) =>
  names.map((name) => metadata[name]).filter((value) => typeof value === "string" && value.trim());

export const hasTitle = ({ id, metadata }) =>
  getStringFields(metadata, TITLE_FIELDS).length > 0 || !DIGEST_PREFIX.test(id);

/** Prefers a title in the metadata, then an id that is not a digest, then the first words. */
export function getDocumentTitle({ id, metadata, preview, text }) {
  const [title] = getStringFields(metadata, TITLE_FIELDS);
  const readableId = id.replace(DIGEST_PREFIX, "");
  if (title) return title === metadata.file && readableId ? `${title}, ${readableId}` : title;
  if (readableId === id) return id;
  return abbreviateText(preview ?? text ?? "") || `Untitled document ${readableId || id.slice(0, 8)}`;
}

/** Returns the document's URL in its metadata, if it has the scheme http or https. */
export const getDocumentUrl = (metadata) =>
  getStringFields(metadata, URL_FIELDS)
    .map((value) => URL.parse(value))
    .find((url) => ["http:", "https:"].includes(url?.protocol));
