"""Transformations of labelled documents that need no reader."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.entities import TYPES, Span, get_mention_text
from qa4ie_model.relations import INVERSES, QUESTION_RELATION, Relation, load_built_in_relations

DOCUMENT_SEPARATOR = "\n\n"  # between concatenated rows

# (s, r, o) implies (o, _IMPLIED_INVERSES[r], s), but not conversely: a museum in a town is not one of its districts.
_IMPLIED_INVERSES = {"P150": "P131", "P22": "P40", "P25": "P40"} | dict.fromkeys(
    ("P50", "P57", "P86", "P175", "P676"), "P800"
)


def add_implied_triples(document: LabelledDocument) -> LabelledDocument:
    """Return `document` with the triples that its triples imply, which would otherwise be trained as negatives."""

    def expand_triples(triples: Sequence[LabelledTriple]) -> tuple[LabelledTriple, ...]:
        implied = [
            replace(triple, subject=triple.object, relation=rules[triple.relation], object=triple.subject)
            for triple in triples
            for rules in (INVERSES, _IMPLIED_INVERSES)
            if triple.relation in rules
        ]
        # The listed triples come first, and keep their own labels.
        return tuple({(t.subject, t.relation, t.object): t for t in [*triples, *implied, *triples]}.values())

    inverses = {INVERSES[relation] for relation in document.exhaustive & INVERSES.keys() if document.subject is None}
    return replace(
        document,
        triples=expand_triples(document.triples),
        uncertain=expand_triples(document.uncertain),
        exhaustive=document.exhaustive | inverses,
    )


def map_offsets(document: LabelledDocument, map_offset: Callable[[int], int]) -> LabelledDocument:
    """Return `document` with `map_offset` applied to every character offset. The caller replaces the text."""

    def map_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
        return tuple((map_offset(start), map_offset(end)) for start, end in spans)

    def map_triple(triple: LabelledTriple) -> LabelledTriple:
        if not triple.evidence and not triple.qualifiers:
            return triple
        qualifiers = triple.qualifiers and tuple((key, map_spans([span])[0]) for key, span in triple.qualifiers)
        return replace(triple, evidence=map_spans(triple.evidence), qualifiers=qualifiers)

    return replace(
        document,
        entities=tuple(
            replace(entity, mentions=tuple(map(map_spans, entity.mentions))) for entity in document.entities
        ),
        triples=tuple(map(map_triple, document.triples)),
        uncertain=tuple(map(map_triple, document.uncertain)),
        entity_types=tuple((label, map_spans(spans)) for label, spans in document.entity_types),
    )


def concatenate_documents(documents: Sequence[LabelledDocument]) -> LabelledDocument:
    """Concatenate documents into one, so that labels from short rows also apply to long texts.

    Args:
        documents: At least one document.

    Returns:
        One document with shifted offsets and entity indexes. It is exhaustive only where every input is.
    """
    combined = documents[0]
    for part in documents[1:]:
        character_offset, entity_offset = len(combined.text) + len(DOCUMENT_SEPARATOR), len(combined.entities)
        shifted = map_offsets(part, character_offset.__add__)

        def shift_indexes(
            triples: tuple[LabelledTriple, ...], offset: int = entity_offset
        ) -> tuple[LabelledTriple, ...]:
            return tuple(replace(t, subject=t.subject + offset, object=t.object + offset) for t in triples)

        # Two entities with the same name probably corefer, so a triple of one is uncertain for the other.
        earlier_by_name = {name: index for index, names in enumerate(_get_entity_names(combined)) for name in names}
        namesakes = [
            (earlier_by_name[name], entity_offset + index)
            for index, names in enumerate(_get_entity_names(part))
            for name in sorted(names & earlier_by_name.keys())
        ]
        triples = combined.triples + shift_indexes(shifted.triples)
        shared_exhaustive = (
            combined.exhaustive & part.exhaustive if combined.subject is part.subject is None else frozenset()
        )
        combined = LabelledDocument(
            text=combined.text + DOCUMENT_SEPARATOR + part.text,
            entities=combined.entities + shifted.entities,
            questions=combined.questions + part.questions,
            triples=triples,
            uncertain=(*combined.uncertain, *shift_indexes(shifted.uncertain), *_copy_to_namesakes(triples, namesakes)),
            exhaustive=shared_exhaustive,
            unanswerable=(
                *_list_complete_queries(combined, shared_exhaustive),
                *((s + entity_offset, r) for s, r in _list_complete_queries(part, shared_exhaustive)),
            ),
        )
    return combined


def _get_entity_names(document: LabelledDocument) -> list[set[str]]:
    return [{get_mention_text(document.text, mention) for mention in entity.mentions} for entity in document.entities]


def _copy_to_namesakes(triples: Sequence[LabelledTriple], namesakes: list[tuple[int, int]]) -> list[LabelledTriple]:
    namesake_of = dict(namesakes) | {later: earlier for earlier, later in namesakes}
    return [
        LabelledTriple(subject, triple.relation, object_)
        for triple in triples
        for subject in {triple.subject, namesake_of.get(triple.subject, triple.subject)}
        for object_ in {triple.object, namesake_of.get(triple.object, triple.object)}
        if (subject, object_) != (triple.subject, triple.object)
    ]


def _list_complete_queries(document: LabelledDocument, excluded_relations: frozenset[str]) -> list[tuple[int, str]]:
    """Return the (subject, relation) queries whose answers are all listed."""
    subjects = range(len(document.entities)) if document.subject is None else [document.subject]
    return [
        *document.unanswerable,
        *((s, r) for r in sorted(document.exhaustive - excluded_relations) for s in subjects),
    ]


def collect_relations(documents: Iterable[LabelledDocument], built_in_only: bool) -> tuple[Relation, ...]:
    """Collect the relations that have at least one triple.

    Args:
        documents: The labelled documents.
        built_in_only: Whether to skip relations that are not built in.

    Returns:
        The built-in relations, then the others, whose subject and object types are those seen in their triples.
    """
    type_pairs: dict[str, set[tuple[str | None, str | None]]] = {}
    for document in documents:
        question_ids = {question.id for question in document.questions}
        for triple in document.triples:
            relation = QUESTION_RELATION.id if triple.relation in question_ids else triple.relation
            type_pairs.setdefault(relation, set()).add(
                (document.entities[triple.subject].type, document.entities[triple.object].type)
            )

    def select_types(observed_types: set[str | None]) -> tuple[str, ...]:
        return tuple(
            type_ for type_ in TYPES if type_ in observed_types or (None in observed_types and type_ != "VALUE")
        )

    built_in = load_built_in_relations() | {QUESTION_RELATION.id: QUESTION_RELATION}
    return tuple(relation for relation in built_in.values() if relation.id in type_pairs) + tuple(
        Relation(id_, id_, select_types({s for s, _ in pairs}), select_types({o for _, o in pairs}))
        for id_, pairs in sorted(type_pairs.items())
        if id_ not in built_in and not built_in_only
    )
