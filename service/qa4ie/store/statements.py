"""Combines the qualifiers of a fact's sources into periods, and tests whether the fact holds at a date."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from pydantic_core import from_json, to_json

from qa4ie.schemas.response import Qualifiers
from qa4ie.store.index.summaries import SourceGroup, select_reliable_groups

MAX_STATEMENTS = 100
_TIME_NAMES = "start_time", "end_time", "point_in_time"


def build_statements(groups: Sequence[SourceGroup]) -> list[Qualifiers]:
    """Return one statement for each distinct period, earliest first.

    A statement that says less about a period than another is absorbed: "since 2010" by "from March 2010 to 2014".
    """
    reliable = sorted(select_reliable_groups(groups), key=lambda group: (group.source_count > 0, -group.confidence))
    candidates = [qualifiers for group in reliable for qualifiers in from_json(group.statements)]
    statements: list[dict[str, Any]] = []
    for candidate in sorted(candidates, key=lambda qualifiers: -len("".join(_get_times(qualifiers).values()))):
        periods = [statement for statement in statements if _is_same_period(candidate, statement)]
        if len(periods) == 1:
            periods[0].update(candidate | periods[0])
        elif not periods:
            statements.append(candidate)
    statements.sort(key=lambda statement: (min(_get_times(statement).values(), default=""), to_json(statement)))
    return cast(list[Qualifiers], statements)


def is_valid_at(groups: Sequence[SourceGroup], date: str) -> bool:
    """Return whether a statement allows the fact to hold at `date`. A fact without statements holds at any date."""
    statements = build_statements(groups)
    # A text that calls the fact former bounds its end by the text's own date.
    former_dates = (group.first_date[:10] for group in select_reliable_groups(groups) if '"former"' in group.statements)
    ended_before = min(former_dates, default=None)
    return not statements or any(_includes_date(statement, date, ended_before) for statement in statements)


def _includes_date(statement: Qualifiers, date: str, ended_before: str | None) -> bool:
    point = statement.get("point_in_time")
    start, end = statement.get("start_time", point), statement.get("end_time")
    if end is None and "start_time" not in statement:
        end = point
    if end is None and "former" in statement and ended_before and _compare_dates(date, ended_before) >= 0:
        return False
    return (start is None or _compare_dates(start, date) <= 0) and (end is None or _compare_dates(date, end) <= 0)


def _is_same_period(less_specific: Mapping[str, Any], statement: Mapping[str, Any]) -> bool:
    times, other_times = _get_times(less_specific), _get_times(statement)
    if "amount" in less_specific and less_specific["amount"] != statement.get("amount", less_specific["amount"]):
        return times == other_times  # sources disagree about one period; the most confident wins
    return all(other_times.get(name, "").startswith(time) for name, time in times.items())


def _get_times(statement: Mapping[str, Any]) -> dict[str, str]:
    return {name: statement[name] for name in _TIME_NAMES if name in statement}


def _compare_dates(first: str, second: str) -> int:
    """Compare at the coarser precision of the two."""
    first, second = first[: len(second)], second[: len(first)]
    return (first > second) - (first < second)
