"""Derives "owned by" from "acquired"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from qa4ie.pipeline.inverses import Fact
from qa4ie.schemas.response import Qualifiers
from qa4ie_model.relations import EVENT_PREFIX, INVERSES

ACQUIRED = f"{EVENT_PREFIX}acquired"
OWNED_BY = "P127"
OWNER_OF = INVERSES[OWNED_BY]


def derive_ownership(facts: Sequence[Fact], is_requested: Callable[[int, str], bool]) -> Iterator[Fact]:
    """Yield `facts`, with the ownership that each acquisition starts.

    Args:
        facts: The document's facts. They include acquisitions that were queried only for their ownership.
        is_requested: Returns whether the request asks a relation id of an entity index.
    """
    for fact in facts:
        if fact.relation != ACQUIRED:
            yield fact
            continue
        if is_requested(fact.subject, ACQUIRED):
            yield fact
        ownership = replace(fact, relation=OWNER_OF, qualifiers=_get_ownership_qualifiers(fact.qualifiers))
        if is_requested(fact.object, OWNED_BY):
            yield replace(ownership, subject=fact.object, relation=OWNED_BY, object=fact.subject)
        elif is_requested(fact.subject, OWNER_OF):
            yield ownership


def _get_ownership_qualifiers(acquisition: Qualifiers) -> Qualifiers:
    qualifiers = Qualifiers()
    if start_time := acquisition.get("point_in_time") or acquisition.get("start_time"):
        qualifiers["start_time"] = start_time
    if "former" in acquisition:
        qualifiers["former"] = True
    return qualifiers
