"""The options and results of file conversion. `--help` imports this module, so it must stay cheap to import."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from qa4ie.converters.detection import InputFormat
from qa4ie.core.hashing import compute_digest

if TYPE_CHECKING:
    from qa4ie.schemas.response import Response, ResponseWarning


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """User-specified options for parsing a file."""

    input_format: InputFormat | None = None
    encoding: str | None = None
    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    metadata_columns: tuple[str, ...] = ()
    sheet: str | None = None
    collection: str | None = None

    @classmethod
    def from_arguments(
        cls,
        *,
        text_column: Sequence[str] | None = None,
        metadata_column: Sequence[str] | None = None,
        **options: Any,
    ) -> Self:
        """Build the options from command-line options or query parameters, which have the same names.

        Args:
            text_column: The values of the repeatable option, or None if it was not given.
            metadata_column: The values of the repeatable option, or None if it was not given.
            **options: The single-valued fields of this class.

        Returns:
            The immutable options.
        """
        return cls(text_columns=tuple(text_column or ()), metadata_columns=tuple(metadata_column or ()), **options)


@dataclass(frozen=True)
class ConvertedText:
    """The text extracted from a file."""

    text: str
    pages: tuple[int, ...] = ()  # the start offset of each page
    warnings: tuple[ResponseWarning, ...] = ()
    date: str | None = None  # the publication date, in ISO 8601


@dataclass(frozen=True)
class InputDocument:
    """A document read from a file or from one of its rows."""

    request: dict[str, Any]  # in the form of the JSON body of POST /extract
    line: int | None = None  # the line number of a row
    warnings: tuple[ResponseWarning, ...] = ()

    def build_request(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the request body with `options` applied.

        `options` override the row's fields, so that a row cannot enable storage. Metadata is merged, and a row keeps
        its own date.
        """
        request = self.request | options
        if self.line is not None and "date" in self.request:
            request["date"] = self.request["date"]
        if isinstance(options.get("metadata"), dict) and isinstance(self.request.get("metadata"), dict):
            request["metadata"] = options["metadata"] | self.request["metadata"]
        return request

    def complete_response(self, response: Response) -> Response:
        """Return `response` with the conversion warnings and the converted text, to which its offsets refer."""
        return {**response, "warnings": [*self.warnings, *response["warnings"]], "text": self.request["text"]}


@dataclass(frozen=True)
class RowError:
    """A row that could not be converted to a document."""

    line: int
    detail: str


@dataclass
class RowIdRegistry:
    """Detects rows with the same id and different texts, across the files of one command or request."""

    _text_digests_by_id: dict[str, str] = field(default_factory=dict)

    def register_row(self, row: InputDocument) -> InputDocument | RowError:
        """Return `row`, or an error if its id is already registered with a different text."""
        text_digest = compute_digest(row.request["text"])
        if "id" in row.request and self._text_digests_by_id.setdefault(row.request["id"], text_digest) != text_digest:
            row_id = row.request["id"].rpartition("#")[2]
            return RowError(row.line or 0, f"An earlier row has the id {row_id!r} and a different text.")
        return row


def join_blocks(blocks: Iterable[str]) -> str:
    """Join non-empty blocks with blank lines, which the sentence splitter treats as boundaries."""
    return "\n\n".join(block for block in blocks if block)
