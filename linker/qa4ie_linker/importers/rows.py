"""Validates a row of the knowledge-base format, independently of the file format."""

import codecs
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from qa4ie_linker.normalization import fold_text
from qa4ie_linker.types import NAME_TYPES, Entry, KnowledgeBaseError

Row = dict[str, Any]

WIKIDATA_ID = re.compile(r"Q[1-9]\d*")
_WIKIDATA_URL_PREFIX = re.compile(r"https?://www\.wikidata\.org/(?:entity|wiki)/")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_YEAR = re.compile(r"^-\d{1,4}(?!\d)|^\d{2,3}$|(?<!\d)\d{4}(?!\d)")
_ENTITY_TYPES = {
    word: entity_type
    for entity_type, words in {
        "PER": "per person people human employee",
        "ORG": "org organization organisation company firm business supplier vendor",
        "LOC": "loc location place gpe city country region site",
        "MISC": "misc product event work project",
    }.items()
    for word in words.split()
}


class BadRowError(ValueError):
    """A row is invalid. The message is reported with its line number."""


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    """A file's column names and encoding. Names must be in the form that `normalize_column_name` returns."""

    id_column: str = "id"
    label_column: str = "label"
    alias_columns: tuple[str, ...] = ("aliases",)
    separator: str = "|"
    type: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if not self.separator:
            raise KnowledgeBaseError("The alias separator cannot be empty.")
        if self.type is not None and not self.type.strip():
            raise KnowledgeBaseError("--type cannot be empty. Use PER, ORG, LOC, MISC or a custom type id.")

    @property
    def codec(self) -> str:
        try:
            name = codecs.lookup(self.encoding).name
        except LookupError:
            raise KnowledgeBaseError(f"Unknown encoding {self.encoding!r}.") from None
        return "utf-8-sig" if name == "utf-8" else name

    def get_label_column(self, columns: Collection[str]) -> str:
        """Return the label column, falling back from "label" to "name"."""
        return "name" if self.label_column == "label" and "label" not in columns else self.label_column

    def is_header(self, headers: Sequence[str]) -> bool:
        return self.id_column in headers and self.get_label_column(headers) in headers

    def get_required_columns(self, headers: Sequence[str]) -> Sequence[str]:
        aliases = (column for column in self.alias_columns if column != "aliases" or column in headers)
        return self.id_column, self.get_label_column(headers), *aliases

    def build_missing_header_error(self, detail: str) -> Exception:
        return KnowledgeBaseError(
            f"No header has the columns {self.id_column!r} and {self.label_column!r}. {detail} "
            "Specify the columns with --id-column and --label-column."
        )


@lru_cache(maxsize=1024)
def normalize_column_name(header: str) -> str:
    return "_".join(header.casefold().replace("-", " ").split())


def parse_entity_type(word: str) -> str | None:
    """Return the entity type that `word` denotes, or None for an unknown one such as "Gold tier"."""
    return _ENTITY_TYPES.get(fold_text(word).strip(" ."))


def parse_entry(row: Row, layout: FileLayout) -> Entry:
    row = {normalize_column_name(header): value for header, value in row.items()}
    entry_id = _parse_text(row.get(layout.id_column), layout.id_column)
    label = _parse_text(row.get(layout.get_label_column(row)), layout.label_column)
    if not entry_id or not label:
        missing, option = (layout.label_column, "label") if entry_id else (layout.id_column, "id")
        hint = "" if missing in row or (entry_id and "name" in row) else f" (set --{option}-column)"
        raise BadRowError(f"missing {missing}{hint}")
    same_as = _parse_text(row.get("same_as"), "same_as")
    if same_as and not WIKIDATA_ID.fullmatch(same_as := _WIKIDATA_URL_PREFIX.sub("", same_as).upper()):
        raise BadRowError(f"same_as is {row['same_as']!r}, not a Wikidata id such as Q42")
    types = [name for name in (_parse_text(layout.type, "--type"), _parse_text(row.get("type"), "type")) if name]
    return Entry(
        id=entry_id,
        label=label,
        aliases=tuple(
            [
                alias
                for column in layout.alias_columns
                for alias in _parse_list(row.get(column), column, layout.separator)
            ]
        ),
        description=_parse_text(row.get("description"), "description"),
        type=next(filter(None, map(parse_entity_type, types)), None),
        classes=tuple(_parse_list(row.get("classes"), "classes", "|")),
        popularity=_parse_popularity(row.get("popularity")),
        wikipedia=_parse_text(row.get("wikipedia"), "wikipedia"),
        same_as=same_as or None,
        custom_type=next((name for name in types if name.upper() not in NAME_TYPES), None),
        start_year=_parse_year(row.get("birth_date") or row.get("founding_date")),
        places=(*_parse_places(row.get("located_in")), *_parse_places(row.get("country"))),
    )


def _parse_text(value: object, column: str) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return " ".join((value if value.isprintable() else _CONTROL_CHARACTER.sub(" ", value)).split())
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    raise BadRowError(f"{column} must be text, not the {type(value).__name__} {value!s:.40}")


def _parse_list(value: object, column: str, separator: str) -> list[str]:
    if value is None:
        return []
    items = value if isinstance(value, list) else value.split(separator) if isinstance(value, str) else [value]
    return [text for item in items if (text := _parse_text(item, column))]


def _parse_year(value: object) -> int | None:
    """Return the year of a date in any notation. A value without one is ignored, as an unknown column is."""
    match = _YEAR.search(str(value)) if value else None
    return int(match[0]) if match else None


def _parse_places(value: object) -> list[str]:
    if not value:
        return []
    items = value if isinstance(value, list) else [value]
    return [place for item in items if isinstance(item, str) for place in _parse_list(item, "located_in", "|")]


def _parse_popularity(value: Any) -> float:
    if value is None or (isinstance(value, str) and not value.strip()):
        return 0.0
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise BadRowError(f"popularity is {value!r:.40}; expected a non-negative number, such as 1234.5")
    return number
