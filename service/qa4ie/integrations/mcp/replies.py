"""Compact replies of bounded size, because a client puts each reply in a language model's context."""

import json
from collections.abc import Callable, Mapping
from typing import Any

MAX_REPLY_CHARACTERS = 30_000  # of JSON
_MAX_TEXT_CHARACTERS = 400  # of a name or a passage
_MAX_SOURCES = 2  # per fact
_MAX_STATEMENTS = 5  # per fact

Reply = dict[str, Any]  # with a `type` statement, the SDK would wrap each reply in {"result": ...}


def build_bounded_reply(build_reply: Callable[[int], Reply], limit: int) -> Reply:
    """Return `build_reply(limit)`, halving `limit` until the reply fits. A cursor in it therefore skips nothing."""
    while len(json.dumps(reply := build_reply(limit), indent=2)) > MAX_REPLY_CHARACTERS and limit > 1:
        limit //= 2
    return reply


def summarize_entity(entity: Mapping[str, Any]) -> Reply:
    fields = "key", "type", "custom_type", "value", "unit", "document_count"
    return _omit_empty({"name": shorten_text(entity["name"]), **{field: entity.get(field) for field in fields}})


def summarize_fact(fact: Mapping[str, Any]) -> Reply:
    """Summarize a stored fact, or a triple whose subject and object are whole entities."""
    statements = fact.get("statements", [])
    sources = [
        _omit_empty({"document": source["document"], "date": source.get("date"), "evidence": _join_evidence(source)})
        for source in fact.get("sources", [])[:_MAX_SOURCES]
    ]
    return _omit_empty(
        {
            "id": fact.get("id"),
            "subject": summarize_entity(fact["subject"]),
            "relation": shorten_text(fact["relation"]["label"]),
            "object": summarize_entity(fact["object"]),
            **{
                field: fact.get(field) for field in ("confidence", "calibrated", "qualifiers", "review", "source_count")
            },
            "statements": statements[-_MAX_STATEMENTS:] if len(statements) > 1 else None,
            "evidence": _join_evidence(fact),
            "sources": sources,
        }
    )


def shorten_text(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_CHARACTERS else f"{text[: _MAX_TEXT_CHARACTERS - 1]}…"


def _join_evidence(source: Mapping[str, Any]) -> str:
    return shorten_text(" ".join(passage["text"] or "" for passage in source.get("evidence", [])).strip())


def _omit_empty(fields: Reply) -> Reply:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
