"""A fact's summary aggregates its sources, so that adding one does not read the others."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import from_json


class SourceGroup(NamedTuple):
    """The sources of a fact that agree in the first three fields. A user's own fact is a group without sources."""

    is_confident: int
    is_stated: int
    statements: str  # a JSON list of qualifiers
    confidence: float
    first_date: str
    last_date: str
    review: int
    source_count: int


def parse_summary(summary: bytes) -> list[SourceGroup]:
    return list(map(SourceGroup._make, from_json(summary)))


def combine_groups(groups: Iterable[SourceGroup]) -> list[SourceGroup]:
    """Return the source groups that `groups` add up to, in a canonical order."""
    combined: dict[tuple[int, int, str], SourceGroup] = {}
    for group in groups:
        if other := combined.get(group[:3]):
            group = group._replace(
                confidence=max(group.confidence, other.confidence),
                first_date=min(group.first_date, other.first_date),
                last_date=max(group.last_date, other.last_date),
                review=max(group.review, other.review),
                source_count=group.source_count + other.source_count,
            )
        combined[group[:3]] = group
    return sorted(combined.values())


def select_reliable_groups(groups: Sequence[SourceGroup]) -> list[SourceGroup]:
    """Return the groups that date and qualify the fact: the confident ones if any, and of those the stated ones."""
    best = max(group[:2] for group in groups)
    return [group for group in groups if group[:2] == best]
