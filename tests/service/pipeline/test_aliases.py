import re

import pytest

from qa4ie.pipeline.aliases import merge_aliases
from qa4ie_model.entities import Entity, get_mention_text


def merge_markup(markup):
    """Merge the mentions of "[Ada|PER] wrote", each a separate entity, and return each entity's names."""
    text, entities = "", []
    for index, fragment in enumerate(re.split(r"\[(.*?)\]", markup)):
        if index % 2:
            fragment, entity_type = fragment.split("|")
            entities.append(Entity(entity_type, (((len(text), len(text) + len(fragment)),),)))
        text += fragment
    return [
        [get_mention_text(text, mention) for mention in entity.mentions] for entity in merge_aliases(text, entities)
    ]


@pytest.mark.parametrize(
    "name",
    [
        '[William "Billy" Harkaway|PER]',
        '[William|PER] "[Billy|MISC]" [Harkaway|PER]',
        '[William|PER] "[Billy" Harkaway|PER]',
    ],
)
def test_nickname_joins_name_and_later_short_forms(name):
    assert merge_markup(f"{name} met [Anna Harkaway|PER]. [Billy|PER] left. [Billy Harkaway|PER] paid.") == [
        ['William "Billy" Harkaway', "Billy", "Billy Harkaway"],
        ["Anna Harkaway"],
    ]


def test_short_form_of_two_people_is_not_merged():
    assert len(merge_markup("[Jo “Red” Lund|PER] and [Al “Red” Voss|PER] met. [Red|PER] left.")) == 3


@pytest.mark.parametrize(
    "markup",
    [
        "[Veltrix|ORG], formerly known as [Oakline|ORG], grew.",
        "[Veltrix|ORG], formerly known\nas [Oakline|LOC], grew.",
        "[Veltrix Inc|ORG]. (formerly [Oakline|ORG]) grew.",
        "[Oakline|ORG] was renamed [Veltrix|ORG] in May.",
        "[Oakline|ORG] changed its name to [Veltrix|ORG].",
        "[Oakline LLC|ORG] d/b/a [Veltrix|ORG] sued.",
        "[Ada Lund|PER] (née [Brenner|PER]) spoke.",
        '[Ada Lund|PER], better known as "[Red|MISC]", spoke.',
    ],
)
def test_declared_alias_is_merged(markup):
    assert [len(names) for names in merge_markup(markup)] == [2]


@pytest.mark.parametrize(
    "markup",
    [
        "[Ada Lund|PER], formerly [Oakline|ORG] chair, spoke.",
        "[Ada Lund|PER], formerly of [Oakline|ORG], spoke.",
        "[Ada Lund|PER] (born [Leeds|LOC], 1970) spoke.",
        "[Ada Lund|PER] called [Piet Voss|PER].",
        "[Ada Lund|PER] also called [Piet Voss|PER].",
        "[Ada Lund|PER] later named [Piet Voss|PER] as chair.",
        "[Veltrix|ORG] renamed [Oakline|ORG] last year.",
        "[Ada Lund|PER], best known as [Piet Voss|PER]'s coach, spoke.",
        "[Ada Lund|PER], best known as [Tosca|PER] in the film, spoke.",
        "[Veltrix|ORG] of [Leeds|LOC], formerly known as [Oakline|ORG], grew.",
        "a unit of [Veltrix|ORG], formerly known as [Oakline|ORG]",
        "[Ada Lund|PER] ([Norway|LOC]) [Piet Voss|PER] ([Chile|LOC])",
    ],
)
def test_other_constructions_are_not_merged(markup):
    assert [len(names) for names in merge_markup(markup)] == [1] * markup.count("|")
