"""Converts generated text to a corpus row, and determines which relations are exhaustively labelled."""

import re
from dataclasses import dataclass, field
from typing import Any

from qa4ie_model.training.synthetic.entity_pool import SyntheticEntity
from qa4ie_model.training.synthetic.text_builder import TextBuilder

_INVERSES = {"P749": "P355", "P127": "P1830", "P155": "P156", "P1365": "P1366", "P36": "P1376"}

# A triple of the key relation makes these relations uncertain: they are neither positives nor negatives.
_UNCERTAIN_GIVEN = {
    "P19": "P27 P551",
    "P36": "P131 P17",
    "P40": "P22 P25",
    "P39": "P106 P27",
    "P54": "P108 P463",
    "P102": "P463",
    "P6": "P35 P27 P551 P108 P39",
    "P35": "P6 P27 P551 P108 P39",
    "P27": "P551",
    "P106": "P39",
    "P112": "P108 P463",
    "P169": "P108 P463 P1037",
    "P488": "P108 P463 P1037 P3320",
    "P3320": "P108 P463",
    "P1037": "P108 P463 P169",
    "P159": "P131 P17 P740",
    "P740": "P131 P17 P159",
    "P127": "P749",
    "P749": "P127",
    "P452": "P1056",
    "P1056": "P452",
    "P176": "P178 P1056",
    "P178": "P176 P1056 P123",
    "P166": "P1411 P1346",
    "P1346": "P166",
    "P175": "P86",
    "P58": "P50",
    "P1365": "P155",
    "P155": "P1365",
    "P1303": "P106",
    "P403": "P131",
}

_CONTAINMENT = {"P17", "P131"}

# Two statements from one of these sets can imply a third: a woman's father is probably her brother's too.
_TRANSITIVE_SETS = ({"P22", "P25", "P26", "P40", "P3373"}, {"P127", "P749"})

# A job title that no slot labelled could be read as an occupation or a position.
_TITLE = re.compile(
    r"\b(C[EFOT]O|chief|chair\w*|president|director|manager|analyst|spokes\w+|professor|lecturer|reporter|mayor"
    r"|minister|governor|senator|coach|editor|author|writer|novelist|actor|actress|singer|architect|investor|engineer"
    r"|executive|producer|composer|partner|boss|consultant|adviser|researcher|player|intern|secretary|counsel|officer"
    r"|treasurer|trustee|head of|captain|striker|midfielder|goalkeeper|defender|lawmaker|billionaire|monarch|premier"
    r"|journalist|correspondent|lawyer|entrepreneur|musician|economist|scientist|screenwriter|king|queen)s?\b",
    re.IGNORECASE,
)
# Likewise, common nouns in a template's literal text that could answer a relation.
_UNLABELLED_ANSWER_PATTERNS = {
    _TITLE: {"P106", "P39"},
    re.compile(r"\b(novel|memoir|documentary|essays|biography|live album)\b"): {"P136"},
    re.compile(r"\b(crash|assassinated|shot|accident|a fire|illness)\b"): {"P509"},
    re.compile(r"\b(architecture firm|(retail|logistics|finance|research) (arm|division|subsidiary))\b"): {"P452"},
}


@dataclass
class RowLabels:
    triples: dict[tuple[SyntheticEntity, str, SyntheticEntity], set[int]] = field(default_factory=dict)
    uncertain: set[str] = field(default_factory=set)
    # The relations of each template that asserted something.
    statements: list[set[str]] = field(default_factory=list)


def build_row(
    builder: TextBuilder, entities: list[SyntheticEntity], labels: RowLabels, relations: frozenset[str]
) -> dict[str, Any]:
    """Return the corpus row for the text in `builder`. It is exhaustive for `relations`, except the uncertain ones."""
    mentioned = sorted((entity for entity in entities if entity.mentions), key=lambda entity: entity.mentions[0])
    complete = relations - _find_uncertain_relations(builder, mentioned, labels)
    return {
        "text": builder.text.rstrip(),
        "entities": [{"type": entity.type, "mentions": entity.mentions} for entity in mentioned],
        "triples": [
            {
                "subject": mentioned.index(subject),
                "relation": relation,
                "object": mentioned.index(answer),
                "evidence": _find_evidence(builder, sentences, (subject, answer)),
            }
            for (subject, relation, answer), sentences in labels.triples.items()
        ],
        "exhaustive": sorted(complete | {inverse for relation, inverse in _INVERSES.items() if relation in complete}),
        "unanswerable": [
            {"subject": mentioned.index(location), "relation": relation}
            for location in _find_isolated_locations(builder, mentioned, labels)
            for relation in sorted(_CONTAINMENT - complete - labels.uncertain)
        ],
    }


def find_complete_containment(labels: RowLabels) -> set[str]:
    """Return the containment relations that neither a template nor another fact of the row makes uncertain."""
    implied = {other for _, relation, _ in labels.triples for other in _UNCERTAIN_GIVEN.get(relation, "").split()}
    return _CONTAINMENT - labels.uncertain - implied


def _find_isolated_locations(
    builder: TextBuilder, entities: list[SyntheticEntity], labels: RowLabels
) -> list[SyntheticEntity]:
    """Return the locations that share no sentence and no triple with another location."""
    sentences = {entity: set(builder.find_mention_sentences(entity)) for entity in entities if entity.type == "LOC"}
    related = {endpoint for s, _, o in labels.triples if s in sentences and o in sentences for endpoint in (s, o)}
    return [
        location
        for location, mention_sentences in sentences.items()
        if location not in related
        and all(other is location or mention_sentences.isdisjoint(sentences[other]) for other in sentences)
    ]


def _find_evidence(
    builder: TextBuilder, sentences: set[int], triple_entities: tuple[SyntheticEntity, SyntheticEntity]
) -> list[list[int]]:
    """Return the asserting sentences and, for an entity that is only a pronoun there, its last naming sentence."""
    evidence = set(sentences)
    for entity in triple_entities:
        mention_sentences = builder.find_mention_sentences(entity)
        if sentences.isdisjoint(mention_sentences):
            evidence.add(
                max((index for index in mention_sentences if index < max(sentences)), default=mention_sentences[0])
            )
    return [builder.sentences[index] for index in sorted(evidence)]


def _find_uncertain_relations(builder: TextBuilder, entities: list[SyntheticEntity], labels: RowLabels) -> set[str]:
    uncertain = set(labels.uncertain)
    for _, relation, answer in labels.triples:
        uncertain.update(_UNCERTAIN_GIVEN.get(relation, "").split())
        if relation == "P551" and answer.kind == "country":
            uncertain.add("P27")
    for relation_set in _TRANSITIVE_SETS:
        if sum(bool(relation_set & statement) for statement in labels.statements) > 1:
            uncertain |= relation_set
    # Real locations may contain each other whatever the text says; only a row with just a denial is safe.
    location_kinds = [entity.kind for entity in entities if entity.type == "LOC"]
    if (len(location_kinds) > 1 or {"country", "demonym", "region"} & set(location_kinds)) and (
        labels.triples or len(entities) > 2
    ):
        uncertain |= _CONTAINMENT
    spans = [mention for entity in entities for mention in entity.mentions]
    for pattern, relations in _UNLABELLED_ANSWER_PATTERNS.items():
        if any(not any(span[0] <= word.start() < span[1] for span in spans) for word in pattern.finditer(builder.text)):
            uncertain |= relations
    return uncertain
