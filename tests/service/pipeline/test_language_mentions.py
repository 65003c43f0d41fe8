import re

import pytest

from qa4ie.pipeline.language_mentions import split_language_mentions
from qa4ie_model.entities import Entity


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A Dutch poet met a Dutch painter who speaks Dutch.", [("LOC", 2), ("MISC", 1)]),
        ("A Dutch poet met a Dutch painter.", [("LOC", 2)]),
        ("She speaks Dutch and writes in Dutch.", [("LOC", 2)]),
        ("Leeds is large. She was born in Leeds.", [("LOC", 2)]),
    ],
)
def test_only_entity_with_both_senses_is_split(text, expected):
    merged = Entity("LOC", tuple((match.span(),) for match in re.finditer("Dutch|Leeds", text)))
    assert [(entity.type, len(entity.mentions)) for entity in split_language_mentions(text, [merged])] == expected
