"""The items and properties of a Wikidata JSON dump."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from qa4ie.core.errors import SetupError
from qa4ie.tools.dataset_builder.answers import Answer, Queries, get_date_forms, get_number_forms
from qa4ie.tools.dataset_builder.dumps import Dump
from qa4ie_linker.importers.json_rows import read_json_rows
from qa4ie_linker.importers.rows import BadRowError, Row
from qa4ie_linker.importers.wikidata import convert_entity_to_row, get_best_rank_values, is_wikidata_entity
from qa4ie_linker.types import KnowledgeBaseError

_MAX_INDENTED_FILE_BYTES = 2**23  # an indented file is loaded whole, so this must exclude dumps
# External ids, URLs, images and coordinates do not occur in prose.
_PROSE_DATATYPES = frozenset({"wikibase-item", "time", "quantity", "string", "monolingualtext"})
_YEAR_PRECISION = 9  # a month is 10, and a day 11


@dataclass(frozen=True, slots=True)
class Item:
    id: str  # an item id or a property id
    label: str
    type: str | None = None
    title: str | None = None  # of its English article
    queries: Queries = field(default_factory=dict)  # only if it has an article


def read_items(dump: Dump) -> Iterator[Item]:
    """Yield the entities with an English label, except lists, categories and disambiguation pages."""
    with dump.open_text() as text:
        is_small = dump.path.stat().st_size < _MAX_INDENTED_FILE_BYTES
        try:
            for line, entity in read_json_rows(text, dump.report_bad_line, may_be_indented=is_small):
                try:
                    if item := _parse_item(entity):
                        yield item
                except BadRowError as error:
                    dump.report_bad_line(line, str(error))
        except KnowledgeBaseError as error:
            raise SetupError(f"{dump.path}: {error}") from error


def _parse_item(entity: Row) -> Item | None:
    if not is_wikidata_entity(entity):
        raise BadRowError("not a Wikidata entity")
    row = convert_entity_to_row(entity)
    try:
        if entity["type"] == "property" and "en" in entity["labels"]:
            return Item(entity["id"], entity["labels"]["en"]["value"])
        if row is None:
            return None
        queries = _parse_queries(entity.get("claims") or {}) if row["wikipedia"] else {}
    except (AttributeError, KeyError, TypeError) as error:
        raise BadRowError(f"incomplete Wikidata entity ({error!r})") from error
    return Item(row["id"], row["label"], row["type"], row["wikipedia"] or None, queries)


def _parse_queries(claims: Row) -> Queries:
    queries = {}
    for relation, statements in claims.items():
        if any(statement["mainsnak"].get("datatype") in _PROSE_DATATYPES for statement in statements):
            answers = filter(None, map(_parse_answer, get_best_rank_values(claims, relation)))
            queries[relation] = list(dict.fromkeys(answers))
    return {relation: answers for relation, answers in queries.items() if answers}


def _parse_answer(value: Any) -> Answer | None:
    if isinstance(value, str):
        return Answer((value,))
    if "time" in value:
        part_count = value["precision"] - _YEAR_PRECISION + 1
        parts = value["time"].partition("T")[0].rsplit("-", 2)
        return Answer(get_date_forms("-".join(parts[:part_count])) if part_count > 0 else (), "TIME")
    if "amount" in value:
        return Answer(get_number_forms(value["amount"]), "NUM")
    if "text" in value:
        return Answer((value["text"],)) if value["language"] in ("en", "mul") else None
    return Answer(kb_id=value.get("id") or f"Q{value['numeric-id']}")
