"""Trains both rankings and reports their cross-validated metrics."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from qa4ie_linker.index.index import Index
from qa4ie_linker.linker import load_starter_index
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.features import FEATURES
from qa4ie_linker.ranking.id_space import IdSpace
from qa4ie_linker.ranking.link_counts import CountsByKey, LinkCounts
from qa4ie_linker.ranking.ranker import Ranking, Rankings
from qa4ie_linker.training.catalogue import SyntheticCatalogue, generate_term_examples
from qa4ie_linker.training.examples import (
    Example,
    generate_common_nouns,
    generate_first_name_mentions,
    generate_joined_regions,
    generate_misspellings,
    generate_namesake_towns,
    generate_ungrouped_mentions,
    generate_unknown_people,
    relabel_demonyms,
)
from qa4ie_linker.training.link_counts import count_links, list_document_links
from qa4ie_linker.training.network import CandidateSet, fit_network, stack_features
from qa4ie_linker.types import WIKIDATA, Entry

# A wrong link is worse than none. At this threshold, cross-validated precision is about 90%.
_THRESHOLD = 0.6
_AUGMENTATION_WEIGHT = 0.5
_FOLD_COUNT = 4
_COUNT_FOLD_COUNT = 12


@dataclass(frozen=True)
class RankingCase:
    """One query of a labelled document, against one knowledge base."""

    candidate_set: CandidateSet
    group: str  # knowledge base and collection, for the report
    fold: int
    mention_count: int
    has_id: bool


@dataclass
class LinkingMetrics:
    """Mention-level counts. Recall includes gold ids that the knowledge base lacks."""

    labelled: int = 0
    among_candidates: int = 0
    linked: int = 0
    correct: int = 0
    outcomes: list[tuple[float, bool]] = field(default_factory=list)

    def add(self, case: RankingCase, ranking: Ranking) -> None:
        confidences = (
            ranking.compute_confidences(*stack_features([case.candidate_set])).tolist()
            if len(case.candidate_set.features)
            else []
        )
        best = max(range(len(confidences)), key=confidences.__getitem__, default=None)
        self.labelled += case.mention_count * case.has_id
        self.among_candidates += case.mention_count * (case.candidate_set.gold_index is not None)
        if best is not None:
            self.outcomes.append((confidences[best], best == case.candidate_set.gold_index))
            if ranking.select_candidate(confidences) is not None:
                self.linked += case.mention_count
                self.correct += case.mention_count * (best == case.candidate_set.gold_index)

    def compute_scores(self) -> dict[str, float]:
        gaps = np.zeros(11)
        for confidence, is_correct in self.outcomes:
            gaps[int(confidence * 10)] += confidence - is_correct
        scores = {
            "precision": self.correct / max(self.linked, 1),
            "recall": self.correct / max(self.labelled, 1),
            "f1": 2 * self.correct / max(self.linked + self.labelled, 1),
            "candidate_recall": self.among_candidates / max(self.labelled, 1),
            "calibration_error": float(np.abs(gaps).sum()) / max(len(self.outcomes), 1),
        }
        return {"linked": self.linked} | {name: round(100 * score, 1) for name, score in scores.items()}


def fit_rankings(
    examples: Sequence[Example], wikidata: IdSpace, table_counts: CountsByKey
) -> tuple[Rankings, dict[str, dict[str, float]]]:
    """Return the trained rankings and their cross-validated scores by knowledge base and collection."""
    examples = [relabel_demonyms(example, wikidata.indexes) for example in examples]
    wikidata_data = build_wikidata_cases(examples, wikidata, table_counts)
    catalogue_data = build_catalogue_cases(examples, wikidata)
    rankings = Rankings(
        _fit_cases(wikidata_data, _THRESHOLD),
        _fit_cases(catalogue_data, _THRESHOLD),
        LinkCounts(count_links(chain.from_iterable(map(list_document_links, examples))), table_counts),
    )
    return rankings, cross_validate(wikidata_data, _THRESHOLD) | cross_validate(catalogue_data, _THRESHOLD)


def build_wikidata_cases(
    examples: Sequence[Example], imported: IdSpace, table_counts: CountsByKey
) -> list[RankingCase]:
    """Build cases against `imported` and the starter table, where a famous namesake is often the only candidate."""
    rng = random.Random(0)
    augmentations = {
        "ungrouped mentions": generate_ungrouped_mentions(examples),
        "unknown people": generate_unknown_people(examples, imported.indexes, rng),
        "first names": generate_first_name_mentions(examples, rng),
        "joined regions": generate_joined_regions(examples),
        "namesake towns": generate_namesake_towns(examples, rng),
        "misspellings": generate_misspellings(examples, rng),
        "common nouns": generate_common_nouns(examples, imported.indexes),
    }
    copies = [
        replace(copy, collection=kind, weight=_AUGMENTATION_WEIGHT)
        for kind, augmented in augmentations.items()
        for copy in augmented
    ]
    id_spaces = {"imported": imported, "starter": IdSpace(WIKIDATA, [load_starter_index()])}
    links = [(_get_fold(e, _COUNT_FOLD_COUNT), link) for e in examples for link in list_document_links(e)]
    cases: list[RankingCase] = []
    # A document's features must not count its own links, since an unseen document's do not.
    for fold in range(_COUNT_FOLD_COUNT):
        members = [example for example in (*examples, *copies) if _get_fold(example, _COUNT_FOLD_COUNT) == fold]
        link_counts = LinkCounts(count_links(link for link_fold, link in links if link_fold != fold), table_counts)
        for name, id_space in id_spaces.items():
            cases += build_cases(members, replace(id_space, link_counts=link_counts), name)
    return cases


def build_catalogue_cases(examples: Sequence[Example], wikidata: IdSpace) -> list[RankingCase]:
    cases: list[RankingCase] = []
    for seed, (size, typed) in enumerate([(20_000, False), (20_000, True), (300, False), (300, True)]):
        generated = SyntheticCatalogue(size, seed)
        texts = generated.generate_examples(size // 50 + 150, wrong_type_rate=0.3)
        cases += build_cases(texts, _build_catalogue_space(generated.build_entries(typed=typed)), "catalogue")
    terms, texts = generate_term_examples(seed=0)
    cases += build_cases(texts, _build_catalogue_space(terms), "catalogue")
    # Real names vary more than synthetic ones, so half of the labelled entities also form a catalogue.
    ids = sorted({entry_id for example in examples for entry_id in example.ids.values() if entry_id})[::2]
    labels = {entry_id: label for index in wikidata.indexes for entry_id, label in index.get_labels(ids).items()}
    listed = [
        replace(
            example,
            ids={
                entity_index: entry_id if entry_id in labels else None for entity_index, entry_id in example.ids.items()
            },
        )
        for example in examples
    ]
    return cases + list(
        build_cases(listed, _build_catalogue_space([Entry(*pair) for pair in labels.items()]), "catalogue")
    )


def build_cases(examples: Iterable[Example], id_space: IdSpace, knowledge_base_name: str) -> Iterator[RankingCase]:
    for example in examples:
        document = Document.build(example.text, example.entities, example.facts)
        queries = document.queries
        candidates_by_query, features = id_space.find_candidates(document)
        rows = dict(
            zip(
                candidates_by_query,
                np.split(features, np.cumsum([len(candidates) for candidates in candidates_by_query.values()])),
                strict=False,
            )
        )
        mentions: defaultdict[tuple[int, str | None], int] = defaultdict(int)
        for entity_index, gold_id in example.ids.items():
            mentions[queries.index(queries[entity_index]), gold_id] += len(example.entities[entity_index].spans)
        fold = _get_fold(example, _FOLD_COUNT)
        for (entity_index, gold_id), count in mentions.items():
            query = queries[entity_index]
            ids = [candidate.hit.id for candidate in candidates_by_query.get(query, [])] if query else []
            query_rows = rows[query] if query and ids else np.empty((0, len(FEATURES)), np.float32)
            candidate_set = CandidateSet(query_rows, ids.index(gold_id) if gold_id in ids else None, example.weight)
            yield RankingCase(
                candidate_set, f"{knowledge_base_name}: {example.collection}", fold, count, gold_id is not None
            )


def cross_validate(cases: Sequence[RankingCase], threshold: float) -> dict[str, dict[str, float]]:
    metrics_by_group: defaultdict[str, LinkingMetrics] = defaultdict(LinkingMetrics)
    for fold in range(_FOLD_COUNT):
        ranking = _fit_cases([case for case in cases if case.fold != fold], threshold)
        for case in cases:
            if case.fold == fold:
                metrics_by_group[case.group].add(case, ranking)
    return {group: metrics.compute_scores() for group, metrics in sorted(metrics_by_group.items())}


def _get_fold(example: Example, fold_count: int) -> int:
    # Augmentation preserves text length, so all copies of a document are in the same fold.
    return zlib.crc32(str(len(example.text)).encode()) % fold_count


def _fit_cases(cases: Sequence[RankingCase], threshold: float) -> Ranking:
    return fit_network([case.candidate_set for case in cases], threshold=threshold)


def _build_catalogue_space(entries: list[Entry]) -> IdSpace:
    return IdSpace("catalogue", [Index.in_memory("catalogue", entries, catalogue=True)])
