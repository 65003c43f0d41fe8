"""Converts a file to extraction requests. Request bodies, uploads and the command line all use this."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from qa4ie.converters.decoding import open_text
from qa4ie.converters.detection import HEAD_BYTES, ROW_FORMATS, InputFormat, detect_format
from qa4ie.converters.types import ConvertedText, FileOptions, InputDocument, RowError, RowIdRegistry
from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, InputError


class InputFile:
    """A file of a detected format, which contains either one document or, if `has_rows`, one per row.

    Args:
        content: A seekable binary stream.
        name: The file name, or an empty string.
        media_type: The media type, or an empty string.
        options: The user's parsing options.

    Raises:
        InputError: The file is empty or its format is unsupported.
    """

    def __init__(self, content: IO[bytes], name: str, media_type: str, options: FileOptions) -> None:
        self._content, self._options = content, options
        self._head = content.read(HEAD_BYTES)
        content.seek(0)
        if not self._head:
            raise InputError(ErrorCode.UNREADABLE_FILE, "The file is empty.")
        self._format = detect_format(self._head, name, media_type, options.input_format)
        self.has_rows = self._format in ROW_FORMATS

    def read_document(self) -> InputDocument:
        """Convert the file to one document.

        Raises:
            InputError: The file is corrupt, exceeds a limit or contains no text.
        """
        converted = self._convert()
        if not converted.text.strip():
            hint = " If JavaScript renders the page, save it after it has loaded." * (self._format == InputFormat.HTML)
            raise InputError(ErrorCode.UNREADABLE_FILE, f"The file has no text.{hint}")
        pages = {"pages": list(converted.pages)} if converted.pages else {}
        date = {"date": converted.date} if converted.date else {}
        return InputDocument({"text": converted.text, **pages, **date}, warnings=converted.warnings)

    def read_rows(self, default_collection: str, id_registry: RowIdRegistry) -> Iterator[InputDocument | RowError]:
        """Convert each row to a document.

        Args:
            default_collection: The prefix of row ids if the options specify no collection.
            id_registry: The row ids already seen in this command or request.

        Yields:
            A document or an error for each row.

        Raises:
            InputError: The file is corrupt, lacks a required column or has no rows.
        """
        from qa4ie.converters.rows import read_row_documents

        options = replace(self._options, collection=self._options.collection or default_collection)
        is_empty = True
        for row in read_row_documents(self._content, self._head, self._format, options):
            is_empty = False
            yield row if isinstance(row, RowError) else id_registry.register_row(row)
        if is_empty:
            raise InputError(ErrorCode.UNREADABLE_FILE, "The file has no rows.")

    def _convert(self) -> ConvertedText:
        match self._format:
            case InputFormat.PDF:
                from qa4ie.converters.pdf import convert_pdf

                return convert_pdf(self._content)
            case InputFormat.DOCX:
                from qa4ie.converters.docx import convert_docx

                return ConvertedText(convert_docx(self._content))
            case InputFormat.HTML:
                from qa4ie.converters.web_page import convert_web_page, find_declared_encoding

                return convert_web_page(self._read_text(find_declared_encoding(self._head), limits.MAX_BODY_BYTES))
            case InputFormat.MARKDOWN:
                from qa4ie.converters.markdown import convert_markdown

                return convert_markdown(self._read_text(None, limits.MAX_TEXT_CHARACTERS))
        return ConvertedText(self._read_text(None, limits.MAX_TEXT_CHARACTERS))

    def _read_text(self, declared_charset: str | None, max_characters: int) -> str:
        with open_text(self._content, self._head, self._options.encoding or declared_charset) as text:
            source = text.read(max_characters + 1)
        if len(source) > max_characters:
            raise InputError(
                ErrorCode.TOO_LARGE, f"The file exceeds the limit of {max_characters:,} characters. Split it."
            )
        return source
