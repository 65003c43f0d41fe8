"""The one-time warning that names stay unlinked because only the starter knowledge base is loaded."""

import threading
from collections.abc import Iterable

from qa4ie.schemas.response import ResponseEntity, ResponseWarning
from qa4ie_linker import KnowledgeBase

_LINKABLE_TYPES = ("PER", "ORG", "LOC")
_DETAIL = (
    "Some names have no link. The starter knowledge base has only about 3,000 entities. "
    "Run `qa4ie kb pull --contact YOUR_EMAIL` for 500,000 from Wikidata, or `qa4ie kb import FILE` for your own."
)


class StarterNotice:
    """Issues the warning at most once. Thread-safe."""

    def __init__(self) -> None:
        self._issued = threading.Lock()  # acquired once and never released

    def take_warnings(self, knowledge_base: KnowledgeBase, entities: Iterable[ResponseEntity]) -> list[ResponseWarning]:
        """Return the warning on the first call in which `entities` has an unlinked name under the starter."""
        if (
            knowledge_base.is_starter_only
            and any(entity["type"] in _LINKABLE_TYPES and entity["kb_id"] is None for entity in entities)
            and self._issued.acquire(blocking=False)
        ):
            return [{"code": "starter-knowledge-base", "detail": _DETAIL}]
        return []
