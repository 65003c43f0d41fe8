"""Joins articles with their triples in the paper's four steps: match, clip, add DBpedia, distil."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from qa4ie.tools.dataset_builder.answers import Answer, Queries, strip_disambiguation
from qa4ie.tools.dataset_builder.locations import AnswerLocator
from qa4ie.tools.dataset_builder.rules import FilterRules, StepCounts
from qa4ie.tools.dataset_builder.triple_database import TripleDatabase
from qa4ie.tools.dataset_builder.wikidata import Item
from qa4ie.tools.dataset_builder.wikipedia import Page
from qa4ie.tools.dataset_builder.wikitext import extract_prose
from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple
from qa4ie_model.entities import TYPES, VALUE, Entity, Mention
from qa4ie_model.relations import load_built_in_relations

_get_built_in_relations = cache(load_built_in_relations)


@dataclass(frozen=True, slots=True)
class _AnswerMatch:
    relation: str
    answer: Answer
    mentions: tuple[Mention, ...]
    is_kept: bool  # false if the relation has several objects: the triple is true but is not a query


def build_rows_from_pages(
    pages: Iterable[Page], triple_database: TripleDatabase, rules: FilterRules, steps: StepCounts
) -> Iterator[LabelledDocument]:
    """Yield a row for each article that satisfies `rules`, and update the counts in `steps`."""
    for page in pages:
        if not (item := triple_database.pop_item(page.title)):
            continue
        steps.add_article("matched by title", sum(map(len, item.queries.values())))

        # Prepending the title guarantees a mention of the subject.
        name = strip_disambiguation(page.title)
        text = f"{name}\n\n{extract_prose(page.wikitext)}"
        locator = AnswerLocator(text, rules.max_spread)
        matches = list(_locate_answers(item.queries, item.id, name, locator, rules))
        steps.add_article("after clipping", _count_kept(matches))

        if _count_kept(matches):
            # Wikidata is curated, so DBpedia triples may neither duplicate nor contradict it.
            wikidata_relations = {match.relation for match in matches} | {
                r for r, a in item.queries.items() if not rules.accepts_query(len(a))
            }
            extra_queries = {
                r: answers
                for r, answers in triple_database.get_dbpedia_queries(page.title).items()
                if r not in wikidata_relations
            }
            matches += _locate_answers(extra_queries, item.id, name, locator, rules)
        steps.add_article("with DBpedia", _count_kept(matches))

        has_enough_triples = _count_kept(matches) >= rules.min_triples
        steps.add_article("after distilling", _count_kept(matches) * has_enough_triples)
        if has_enough_triples:
            yield _build_document(page.title, text, _build_subject(item, name, locator), matches)


def _locate_answers(
    queries: Queries, subject_id: str, name: str, locator: AnswerLocator, rules: FilterRules
) -> Iterator[_AnswerMatch]:
    for relation, answers in queries.items():
        for answer in answers:
            # Many properties, such as the Commons category or official name, only repeat the title.
            is_subject = answer.kb_id == subject_id if answer.kb_id else name in answer.forms
            if not is_subject and (mentions := locator.locate(answer.forms)):
                yield _AnswerMatch(relation, answer, mentions, rules.accepts_query(len(answers)))


def _count_kept(matches: list[_AnswerMatch]) -> int:
    return sum(match.is_kept for match in matches)


def _build_subject(item: Item, name: str, locator: AnswerLocator) -> Entity:
    return Entity(item.type or "MISC", locator.locate([name, item.label]), kb_id=item.id)


def _build_document(title: str, text: str, subject: Entity, matches: list[_AnswerMatch]) -> LabelledDocument:
    entities = [subject]
    indexes: dict[object, int] = {}
    triples: dict[LabelledTriple, bool] = {}
    for match in matches:
        index = indexes.setdefault(match.answer.kb_id or match.mentions, len(entities))
        if index == len(entities):
            entities.append(Entity(_infer_type(match), match.mentions, kb_id=match.answer.kb_id))
        triples[LabelledTriple(0, match.relation, index)] = match.is_kept
    return LabelledDocument(
        text=text,
        id=title,
        subject=0,
        entities=tuple(entities),
        triples=tuple(triple for triple, is_kept in triples.items() if is_kept),
        uncertain=tuple(triple for triple, is_kept in triples.items() if not is_kept),
    )


def _infer_type(match: _AnswerMatch) -> str:
    """Return the most likely entity type among the object types that the relation allows."""
    relation = _get_built_in_relations().get(match.relation)
    allowed = relation.objects if relation else TYPES
    candidate_types = match.answer.type, VALUE if match.answer.forms[-1].islower() else None, "MISC"
    return next((type_ for type_ in candidate_types if type_ and type_ in allowed), allowed[0])
