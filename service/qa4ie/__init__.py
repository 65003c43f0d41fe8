"""Turns English documents into linked facts, each with a confidence and its evidence.

    import qa4ie

    result = qa4ie.load().extract("Marie Curie was born in Warsaw.")

The names in `__all__` are the public API. Every submodule is private, except the adapters in `qa4ie.integrations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qa4ie.core.errors import ErrorCode, InputError, ServiceError, SetupError, UnavailableError
    from qa4ie.extractor import Extractor, SharedOptions, load
    from qa4ie.fact_store import FactStore, open_store
    from qa4ie.schemas.models import (
        Amount,
        Entity,
        EntityRef,
        ExtractionResponse,
        Mention,
        Passage,
        Qualifiers,
        RelationRef,
        ResponseWarning,
        Triple,
        Versions,
    )
    from qa4ie.schemas.views import to_networkx, to_pandas

__all__ = [
    "Amount",
    "Entity",
    "EntityRef",
    "ErrorCode",
    "ExtractionResponse",
    "Extractor",
    "FactStore",
    "InputError",
    "Mention",
    "Passage",
    "Qualifiers",
    "RelationRef",
    "ResponseWarning",
    "ServiceError",
    "SetupError",
    "SharedOptions",
    "Triple",
    "UnavailableError",
    "Versions",
    "load",
    "open_store",
    "to_networkx",
    "to_pandas",
]

# Imported on first use, lightest first, so that `import qa4ie` and `qa4ie --help` do not import torch.
_EXPORTING_MODULES = "qa4ie.core.errors", "qa4ie.schemas.models", "qa4ie.schemas.views", "qa4ie.extractor"

if not TYPE_CHECKING:  # a type checker would otherwise accept any attribute

    def __getattr__(name: str) -> object:
        if name in __all__:
            module_names = ("qa4ie.fact_store",) if name in ("FactStore", "open_store") else _EXPORTING_MODULES
            for module in map(import_module, module_names):
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
