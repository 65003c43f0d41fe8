"""The export formats. `--help` imports this module, so exporters are imported lazily."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING

from qa4ie.exporters.chunks import encode_chunks

if TYPE_CHECKING:
    from qa4ie.schemas.facts import StoredFact


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    TURTLE = "turtle"
    NTRIPLES = "ntriples"
    JSONLD = "jsonld"
    NEO4J = "neo4j"

    @classmethod
    def _missing_(cls, value: object) -> ExportFormat | None:
        """Also accept a file suffix or the conventional spelling, such as `ttl` or `JSON-LD`."""
        name = str(value).lower().replace("-", "")
        return next((format_ for format_ in cls if name in (format_.value, format_.suffix)), None)

    @property
    def suffix(self) -> str:
        return {"turtle": "ttl", "ntriples": "nt", "neo4j": "zip"}.get(self.value, self.value)

    @property
    def media_type(self) -> str:
        return next(media_type for media_type, format_ in FORMATS_BY_MEDIA_TYPE.items() if format_ is self)


FORMATS_BY_MEDIA_TYPE = {
    "application/x-ndjson": ExportFormat.JSONL,
    "application/jsonl": ExportFormat.JSONL,
    "text/csv": ExportFormat.CSV,
    "text/turtle": ExportFormat.TURTLE,
    "application/n-triples": ExportFormat.NTRIPLES,
    "application/ld+json": ExportFormat.JSONLD,
    "application/zip": ExportFormat.NEO4J,
}


def export_facts(facts: Iterable[StoredFact], format_: ExportFormat, *, provenance: bool = True) -> Iterator[bytes]:
    """Serialize facts lazily.

    Args:
        facts: The facts to export.
        format_: The output format.
        provenance: Whether RDF includes confidences and sources, or only triples, labels and qualifiers.

    Returns:
        The output as chunks of bytes.
    """
    from qa4ie.exporters import flat, graph, neo4j, rdf

    match format_:
        case ExportFormat.NEO4J:
            return neo4j.serialize_archive(facts)
        case ExportFormat.JSONL:
            return encode_chunks(flat.serialize_json_lines(facts))
        case ExportFormat.CSV:
            return encode_chunks(flat.serialize_csv(facts))
    serialize = {
        ExportFormat.TURTLE: rdf.serialize_turtle,
        ExportFormat.NTRIPLES: rdf.serialize_n_triples,
        ExportFormat.JSONLD: rdf.serialize_json_ld,
    }[format_]
    return encode_chunks(serialize(graph.build_resources(facts, provenance=provenance)))
