"""Labelled documents, and augmentations for cases that are rare in Wikipedia text."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from qa4ie_linker.index import keys
from qa4ie_linker.index.index import Index
from qa4ie_linker.ranking.queries import LinkQuery, build_queries
from qa4ie_linker.types import DocumentEntity, Fact
from qa4ie_linker.vocabulary import load_vocabulary

# The number of random names drawn per person, to find ones that collide with a knowledge-base entry.
_RANDOM_NAMES_PER_PERSON = 5
_MAX_FIRST_NAME_COPIES = 3


@dataclass(frozen=True)
class Example:
    text: str
    entities: Sequence[DocumentEntity]
    facts: Sequence[Fact]
    ids: Mapping[int, str | None]  # gold id by entity index; None for an entity that must stay unlinked
    collection: str = ""
    weight: float = 1.0


def relabel_demonyms(example: Example, indexes: Sequence[Index]) -> Example:
    """Relabel "Canadian" from Canadians to Canada: data sets differ, and citizenship facts need the country."""
    ids = dict(example.ids)
    labels = _get_gold_labels(example, indexes)
    for index, query in enumerate(build_queries(example.text, example.entities)):
        # A label that is the demonym itself is the language, which the ranking must not be told is the country.
        if query and query.country and not query.is_language and index in ids:
            is_language = labels.get(ids[index] or "") in (query.text, f"{query.text} language")
            ids[index] = ids[index] if is_language else query.country.id
    return replace(example, ids=ids)


def generate_ungrouped_mentions(examples: Sequence[Example]) -> Iterator[Example]:
    """Make each mention after the first third a separate entity, so that full names occur only in the text."""
    for example in examples:
        mentions = [
            (index, DocumentEntity(entity.type, (name,), (span,)))
            for index, entity in enumerate(example.entities)
            for name, span in zip(entity.names, entity.spans, strict=True)
            if span[0] > len(example.text) / 3
        ]
        repeated = {index for index in example.ids if len(example.entities[index].spans) > 1}
        if ids := {
            mention_index: example.ids[index] for mention_index, (index, _) in enumerate(mentions) if index in repeated
        }:
            yield replace(example, entities=[entity for _, entity in mentions], facts=(), ids=ids)


def generate_unknown_people(
    examples: Sequence[Example], indexes: Sequence[Index], rng: random.Random
) -> Iterator[Example]:
    """Rename people with names sampled by frequency, and label them as unlinked."""
    for example in examples:
        people = _find_people(example)
        namesakes = {}
        for person in people:
            sampled_names = [
                (_sample_name("given", rng), _sample_name("family", rng)) for _ in range(_RANDOM_NAMES_PER_PERSON)
            ]
            by_key = {keys.build_full_key(name): " ".join(name).title() for name in sampled_names}
            if collisions := [by_key[key] for index in indexes for key in index.look_up(by_key)]:
                namesakes[person] = collisions[0]
        for names in (
            namesakes,
            *({person: _sample_name("given", rng).title()} for person in people[:_MAX_FIRST_NAME_COPIES]),
        ):
            if names:
                copy = _rename_entities(example, names, labelled=names)
                yield replace(copy, ids=dict.fromkeys(copy.ids))


def generate_first_name_mentions(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Reduce one person per document to a first name, and sometimes give another the same surname."""
    for example in examples:
        if people := _find_people(example):
            person, *others = rng.sample(people, len(people))
            first_name, *_, surname = person.text.split()
            names = {person: first_name}
            if others and rng.random() < 0.5:
                names[others[0]] = f"{_sample_name('given', rng).title()} {surname}"
            yield _rename_entities(example, names, labelled=[person])


def generate_joined_regions(examples: Sequence[Example]) -> Iterator[Example]:
    """Join each labelled town with the region after it into one mention, as the tagger sometimes does."""
    for example in examples:
        entities, ids = list(example.entities), {}
        for index, query in enumerate(build_queries(example.text, example.entities)):
            if query and query.region and "," not in query.text and index in example.ids:
                span = (query.start, query.end + len(f", {query.region}"))
                entities[index] = DocumentEntity("LOC", (example.text[slice(*span)],), (span,))
                ids[index] = example.ids[index]
        if ids:
            yield replace(example, entities=entities, ids=ids)


def generate_namesake_towns(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Rename a town after one in another region, as in "Paris, Texas", and label it as unlinked."""
    towns = [
        (example, query)
        for example in examples
        for query in dict.fromkeys(build_queries(example.text, example.entities))
        if query and query.region
    ]
    for example, town in towns:
        _, other = rng.choice(towns)
        if other.region != town.region and other.name[0] != town.name[0]:
            name = other.text.partition(",")[0] + "".join(town.text.partition(",")[1:])
            copy = _rename_entities(example, {town: name}, labelled=[town])
            yield replace(copy, ids=dict.fromkeys(copy.ids))


def generate_common_nouns(examples: Sequence[Example], indexes: Sequence[Index]) -> Iterator[Example]:
    """Convert labelled names that are capitalised common nouns into VALUE entities."""
    for example in examples:
        labels = _get_gold_labels(example, indexes)
        ids = {
            index: entry_id
            for index, entry_id in example.ids.items()
            if labels.get(entry_id or "", example.entities[index].names[0]).islower()
        }
        entities = [
            DocumentEntity("VALUE", tuple(map(str.lower, entity.names)), entity.spans) if index in ids else entity
            for index, entity in enumerate(example.entities)
        ]
        if ids:
            yield replace(example, entities=entities, ids=ids)


def generate_misspellings(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Add one typo to every third document."""
    for example in examples[::3]:
        queries = [query for query in build_queries(example.text, example.entities) if query and len(query.text) > 6]
        if queries:
            query = rng.choice(queries)
            yield _rename_entities(example, {query: misspell_name(query.text, rng)}, labelled=[query])


def misspell_name(name: str, rng: random.Random) -> str:
    index = rng.randrange(1, len(name) - 1)
    swapped, doubled, dropped = name[index + 1] + name[index], name[index] + name[index : index + 2], name[index + 1]
    return name[:index] + rng.choice((swapped, doubled, dropped)) + name[index + 2 :]


def _get_gold_labels(example: Example, indexes: Sequence[Index]) -> dict[str, str]:
    ids = [entry_id for entry_id in example.ids.values() if entry_id]
    return {entry_id: label for index in indexes for entry_id, label in index.get_labels(ids).items()}


def _sample_name(kind: Literal["given", "family"], rng: random.Random) -> str:
    return rng.choice(_get_name_population(kind))


@cache
def _get_name_population(kind: Literal["given", "family"]) -> list[str]:
    vocabulary = load_vocabulary()
    return list(Counter(vocabulary.first_name_counts if kind == "given" else vocabulary.surname_counts).elements())


def _find_people(example: Example) -> list[LinkQuery]:
    queries = dict.fromkeys(build_queries(example.text, example.entities))
    return [
        query
        for query in queries
        if query and query.type == "PER" and " " in query.text and query.name[0] in load_vocabulary().first_name_counts
    ]


def _rename_entities(example: Example, names: Mapping[LinkQuery, str], *, labelled: Collection[LinkQuery]) -> Example:
    """Return a copy with `names` substituted, keeping only the labels of the queries in `labelled`."""
    by_text = {query.text: name for query, name in names.items()}
    old_names = {
        index: query.text
        for index, query in enumerate(build_queries(example.text, example.entities))
        if query and query.text in by_text
    }
    text, entities = example.text, list(example.entities)
    for index, old_name in old_names.items():
        name = by_text[old_name]
        # Padding or truncating preserves offsets, and the linker reads names from entities, not from the text.
        for start, end in entities[index].spans:
            text = text[:start] + name[: end - start].ljust(end - start) + text[end:]
        entities[index] = replace(entities[index], names=(name,) * len(entities[index].spans))
    # A new name that is a short form of another person's name now refers to that person, so drop its label.
    new_queries = build_queries(text, entities)
    labelled_names = {person.text for person in labelled}
    ids = {
        index: example.ids[index]
        for index, old_name in old_names.items()
        if old_name in labelled_names
        and index in example.ids
        and (query := new_queries[index])
        and query.text == by_text[old_name]
    }
    return replace(example, text=text, entities=entities, ids=ids)
