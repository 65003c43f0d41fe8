"""Parses `entity_types` given as strings: in a query string, in a form or on the command line."""

from collections.abc import Iterable
from typing import Any

from qa4ie.schemas.validation import parse_json


def parse_entity_type_arguments(arguments: Iterable[str]) -> list[Any]:
    """Convert `arguments`, each an id, `ID=LABEL` or a JSON object, to the `entity_types` field of a request.

    Raises:
        InputError: An argument starts with `{` but is not valid JSON.
    """
    entity_types = []
    for argument in arguments:
        id_, separator, label = argument.partition("=")
        if argument.startswith("{"):
            entity_types.append(parse_json(argument))
        else:
            entity_types.append({"id": id_, "label": label} if separator else argument)
    return entity_types
