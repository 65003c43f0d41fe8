"""Identifies facts that add nothing to another fact about the same two entities. Responses and the store share it."""

from collections.abc import Callable
from typing import NamedTuple

from qa4ie_model.relations import REDUNDANT_WITH


class Implication(NamedTuple):
    """A relation that makes another redundant. If `is_reversed`, it has the other's object as its subject."""

    relation: str
    is_reversed: bool = False


# Every relation here is in its stored direction (not a value of INVERSE_FORMS), and the table has no cycle.
IMPLIED_BY: dict[str, tuple[Implication, ...]] = {
    redundant: tuple(Implication(relation, is_reversed=True) for relation in relations)
    for redundant, relations in REDUNDANT_WITH.items()
} | {
    # located in: country, capital
    "P131": (Implication("P17"), Implication("P36", is_reversed=True)),
    # contains: located in, country, capital
    "P150": (Implication("P131", is_reversed=True), Implication("P17", is_reversed=True), Implication("P36")),
    # location: located in, country, headquarters location, capital
    "P276": (Implication("P131"), Implication("P17"), Implication("P159"), Implication("P36", is_reversed=True)),
    # part of: located in, country, continent, parent organization, member of, part of the series
    "P361": tuple(map(Implication, ("P131", "P17", "P30", "P749", "P463", "P179"))),
    # creator: author, architect, composer
    "P170": tuple(map(Implication, ("P50", "P84", "P86"))),
    # participant: participating team
    "P710": (Implication("P1923"),),
}


def is_redundant[Node](
    triple: tuple[Node, str, Node], min_confidence: float, get_confidence: Callable[[tuple[Node, str, Node]], float]
) -> bool:
    """Return whether another fact with a confidence of at least `min_confidence` implies `triple`.

    Args:
        triple: The subject, relation id and object, in the stored direction.
        min_confidence: The confidence that the implying fact needs.
        get_confidence: Returns the confidence of a triple, or a negative number if it is not returned.
    """
    subject, relation, object_ = triple
    return any(
        get_confidence((object_, other, subject) if is_reversed else (subject, other, object_)) >= min_confidence
        for other, is_reversed in IMPLIED_BY.get(relation, ())
    )
