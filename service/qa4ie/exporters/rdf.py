"""Serializers for N-Triples, Turtle and JSON-LD.

`pyoxigraph.serialize` is not used: constructing its terms makes serialization three to four times slower.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from json.encoder import encode_basestring  # JSON's escapes are all valid in Turtle and N-Triples
from typing import Any

from pydantic_core import to_json

from qa4ie.exporters.graph import PREFIXES, PrefixedName, Resource, Term

_PLAIN_NAME = re.compile(r"\w+:\w[\w:-]*", re.ASCII)


def serialize_n_triples(resources: Iterable[Resource]) -> Iterator[str]:
    for subject, properties in resources:
        subject_iri = _format_iri(subject)
        yield "".join(
            [f"{subject_iri} {_format_iri(name)} {_format_term(value, _format_iri)} .\n" for name, value in properties]
        )


def serialize_turtle(resources: Iterable[Resource]) -> Iterator[str]:
    yield "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items()) + "\n"
    for subject, properties in resources:
        pairs = " ;\n    ".join(
            [
                f"{_format_prefixed_name(name)} {_format_term(value, _format_prefixed_name)}"
                for name, value in properties
            ]
        )
        yield f"{_format_prefixed_name(subject)} {pairs} .\n"


def serialize_json_ld(resources: Iterable[Resource]) -> Iterator[str]:
    yield f'{{"@context":{to_json(PREFIXES).decode()},\n"@graph":['
    for index, (subject, properties) in enumerate(resources):
        node: dict[str, Any] = {"@id": subject}
        for name, value in properties:
            node.setdefault(name, []).append(_to_json_term(value))
        yield f"{',' if index else ''}\n{to_json(node).decode()}"
    yield "\n]}\n"


@lru_cache(maxsize=1024)
def _format_iri(name: PrefixedName) -> str:
    prefix, _, local_part = name.partition(":")
    return f"<{PREFIXES[prefix]}{local_part}>"


@lru_cache(maxsize=1024)
def _format_prefixed_name(name: PrefixedName) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else _format_iri(name)


def _format_term(term: Term, format_name: Callable[[PrefixedName], str]) -> str:
    if isinstance(term, str):
        return format_name(term)
    return encode_basestring(term.text) + (f"^^{format_name(term.datatype)}" if term.datatype else "")


def _to_json_term(term: Term) -> object:
    if isinstance(term, str):
        return {"@id": term}
    return {"@value": term.text, "@type": term.datatype} if term.datatype else term.text
