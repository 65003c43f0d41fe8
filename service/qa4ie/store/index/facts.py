"""Updates `facts` and the change feed after sources or corrections have changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection

from qa4ie.pipeline.redundancy import IMPLIED_BY
from qa4ie.store.corrections.records import Correction, decode_review, encode_review, select_corrections
from qa4ie.store.index.feed import ABSENT, Confidences, append_changes
from qa4ie.store.index.ids import Triple, compute_pair_id
from qa4ie.store.index.summaries import SourceGroup, combine_groups, parse_summary, select_reliable_groups
from qa4ie.store.sql import execute_many, select_in

_COLUMNS = "confidence, implied, any_confidence, any_implied, review, first_seen, last_seen, summary"
_SELECT_BY_PAIR = f"SELECT digest, subject, relation, object, {_COLUMNS} FROM facts WHERE pair IN (??)"
_INSERT = f"INSERT INTO facts (pair, subject, relation, object, {_COLUMNS}, digest) VALUES ({', '.join('?' * 13)})"
_UPDATE = f"UPDATE facts SET ({_COLUMNS}) = ({', '.join('?' * 8)}) WHERE digest = ?"
_AGGREGATE_SOURCES = """SELECT fact, is_confident, is_stated, statements, max(confidence), {min_date}, {max_date},
    max(review), count(*) FROM sources WHERE fact IN (??) GROUP BY fact, is_confident, is_stated, statements"""


@dataclass
class FactChanges:
    """The facts that a write affects, by digest."""

    triples: dict[int, Triple] = field(default_factory=dict)  # required for a fact that may be new
    added_sources: defaultdict[int, list[SourceGroup]] = field(default_factory=lambda: defaultdict(list))
    stale: set[int] = field(default_factory=set)  # a source was removed or changed, so all must be read
    touched: set[int] = field(default_factory=set)  # only a correction or a source's metadata changed


class _FactState(NamedTuple):
    confidence: float
    implied: float
    any_confidence: float
    any_implied: float
    review: int
    first_seen: bytes
    last_seen: bytes
    summary: bytes


def update_facts(connection: Connection, changes: FactChanges, *, has_corrections: bool, write_feed: bool) -> None:
    """Recompute the facts in `changes`, and the redundancy of the other facts between the same nodes."""
    digests = dict.fromkeys([*changes.added_sources, *sorted(changes.stale | changes.touched)])
    pairs = {compute_pair_id(subject, object_) for subject, _, object_ in changes.triples.values()}
    unknown_digests = digests.keys() - changes.triples.keys()
    pairs.update(
        pair for (pair,) in select_in(connection, "SELECT pair FROM facts WHERE digest IN (??)", unknown_digests)
    )
    triples, old_states = dict(changes.triples), {}
    for digest, subject, relation, object_, *columns in select_in(connection, _SELECT_BY_PAIR, pairs):
        triples[digest], old_states[digest] = (subject, relation.decode(), object_), _FactState._make(columns)

    aggregated = _aggregate_sources(connection, changes.stale)
    corrections: defaultdict[int, dict[int, Correction]] = defaultdict(dict)
    for number, (digest, correction) in select_corrections(
        connection, "fact", digests if has_corrections else ()
    ).items():
        corrections[digest][number] = correction
    new_states = {digest: state for digest, state in old_states.items() if digest not in digests}
    for digest in digests:
        if digest in changes.stale:
            groups = aggregated[digest]
        else:
            groups = parse_summary(old_states[digest].summary) if digest in old_states else []
            groups = [group for group in groups if group.source_count] + changes.added_sources.get(digest, [])
        if state := _build_state(combine_groups(groups), corrections.get(digest, {})):
            new_states[digest] = state
    _set_implied_confidences(new_states, triples)

    inserts, updates = [], []
    for digest, state in new_states.items():
        subject, relation, object_ = triples[digest]
        if digest not in old_states:
            inserts.append((compute_pair_id(subject, object_), subject, relation.encode(), object_, *state, digest))
        elif state != old_states[digest]:
            updates.append((*state, digest))
    removed = [digest for digest in old_states if digest not in new_states]
    select_in(connection, "DELETE FROM facts WHERE digest IN (??)", removed)
    execute_many(connection, _UPDATE, updates)
    execute_many(connection, _INSERT, inserts)
    if write_feed:
        changed = (d for d in (*removed, *new_states) if d in digests or new_states[d] != old_states[d])
        transitions = (
            (triples[d], _get_confidences(old_states.get(d)), _get_confidences(new_states.get(d))) for d in changed
        )
        append_changes(connection, transitions)


def _aggregate_sources(connection: Connection, digests: set[int]) -> defaultdict[int, list[SourceGroup]]:
    date = "CAST(date AS TEXT)" if connection.dialect.name == "sqlite" else "encode(date, 'escape') COLLATE \"C\""
    query = _AGGREGATE_SOURCES.format(min_date=f"min({date})", max_date=f"max({date})")
    groups = defaultdict(list)
    for digest, is_confident, is_stated, statements, *aggregates in select_in(connection, query, digests):
        groups[digest].append(SourceGroup(is_confident, is_stated, statements.decode(), *aggregates))
    return groups


def _build_state(source_groups: Sequence[SourceGroup], corrections: Mapping[int, Correction]) -> _FactState | None:
    """Return None if the fact has no source and no user added it. The latest correction decides the review."""
    added_groups = [
        SourceGroup(1, 1, to_json([c.qualifiers] if c.qualifiers else []).decode(), 1, c.created_at, c.created_at, 0, 0)
        for _, c in sorted(corrections.items())
        if c.kind == "add"
    ]
    if not (groups := [*source_groups, *added_groups]):
        return None
    reviews = [encode_review(number, correction) for number, correction in corrections.items()]
    review = decode_review(max([*reviews, *(group.review for group in groups)]))
    confidence = 1 if review > 0 else max((group.confidence for group in groups if group.is_stated), default=-1)
    any_confidence = max(confidence, *(group.confidence for group in groups))
    dated = select_reliable_groups(source_groups or added_groups)
    first_seen, last_seen = min(group.first_date for group in dated), max(group.last_date for group in dated)
    return _FactState(
        float(confidence),
        -1.0,
        float(any_confidence),
        -1.0,
        review,
        first_seen.encode(),
        last_seen.encode(),
        to_json(groups),
    )


def _set_implied_confidences(states: dict[int, _FactState], triples: Mapping[int, Triple]) -> None:
    """A rejected fact implies nothing, and an accepted one is never redundant."""
    states_by_triple = {triples[digest]: state for digest, state in states.items() if state.review >= 0}
    for digest, state in states.items():
        subject, relation, object_ = triples[digest]
        if relation not in IMPLIED_BY:
            continue
        candidates = (
            states_by_triple.get((object_, other, subject) if is_reversed else (subject, other, object_))
            for other, is_reversed in IMPLIED_BY[relation]
        )
        implying = [candidate for candidate in candidates if candidate and state.review <= 0]
        implied = max((other.confidence for other in implying), default=-1.0)
        # An inferred fact never supersedes a stated one.
        any_implied = implied if state.confidence >= 0 else max((o.any_confidence for o in implying), default=-1.0)
        states[digest] = state._replace(implied=implied, any_implied=any_implied)


def _get_confidences(state: _FactState | None) -> Confidences:
    return Confidences._make(state[:4]) if state and state.review >= 0 else ABSENT
