"""Reports a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Translate a failed import in the `with` block to a `MissingExtraError` that says how to install `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        hint = f"Install qa4ie with the extra `{extra}`, as in: pip install '.[{extra}]' in its repository."
        raise MissingExtraError(f"The module {error.name!r} is not installed. {hint}", name=error.name) from error
