"""Collects the invalid rows of one import."""

from qa4ie_linker.types import KnowledgeBaseError

_MAX_LISTED_ERRORS = 20


class RowErrors:
    """Invalid rows abort an import unless `skip_bad_rows` is set. The first 20 are listed in the message."""

    def __init__(self, *, skip_bad_rows: bool = False) -> None:
        self.count = 0
        self._has_errors = False
        self._skip_bad_rows = skip_bad_rows
        self._messages: list[tuple[int, str]] = []

    def add(self, line: int, message: str) -> None:
        self._has_errors = True
        self.add_warning(line, message)
        if self.count > _MAX_LISTED_ERRORS:
            self.raise_if_any()  # fail without reading the rest of a large file

    def add_warning(self, line: int, message: str) -> None:
        """Record a redundant row that is skipped without aborting the import."""
        self.count += 1
        if self.count <= _MAX_LISTED_ERRORS:
            self._messages.append((line, message))

    def raise_if_any(self) -> None:
        if self._has_errors and not self._skip_bad_rows:
            raise KnowledgeBaseError(f"Nothing was changed. Fix these rows, or pass --skip-bad-rows:\n{self}")

    def __str__(self) -> str:
        lines = [f"  line {line}: {message}" for line, message in sorted(self._messages)]
        return "\n".join(lines + ["  and more"] * (self.count > _MAX_LISTED_ERRORS))
