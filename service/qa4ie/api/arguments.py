"""Parses request fields that are given as strings: in a query string, in a form or on the command line."""

import re
from collections.abc import Iterable
from typing import Any

from qa4ie.schemas.validation import parse_json

_PROPERTY_ID_LIST = re.compile(r"P\d+(?:,P\d+)+")


def parse_relation_arguments(arguments: Iterable[str]) -> list[Any]:
    """Converts string arguments to the `relations` field of a request.

    Args:
        arguments: Each is a relation id, a label, comma-separated Wikidata property ids, or a new relation as a JSON
            object. A label may contain commas, so only property ids are split.

    Returns:
        Ids and labels as strings, and new relations as dicts.

    Raises:
        InputError: An argument starts with `{` but is not valid JSON.
    """
    relations = []
    for argument in arguments:
        if argument.startswith("{"):
            relations.append(parse_json(argument))
        elif _PROPERTY_ID_LIST.fullmatch(argument):
            relations.extend(argument.split(","))
        else:
            relations.append(argument)
    return relations
