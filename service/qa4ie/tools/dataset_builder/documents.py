"""Builds benchmark rows from labelled documents, one per subject of a document."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from qa4ie.tools.dataset_builder.rules import FilterRules, StepCounts
from qa4ie_model.data.corpus import LabelledDocument


def build_rows_from_documents(
    documents: Iterable[LabelledDocument], rules: FilterRules, steps: StepCounts
) -> Iterator[LabelledDocument]:
    for number, document in enumerate(documents, 1):
        distinct = {(t.subject, t.relation, t.object): t for t in document.triples}.values()
        triples = [t for t in distinct if document.subject in (None, t.subject)]
        steps.add_article("read", len(triples))

        object_counts = Counter((t.subject, t.relation) for t in triples)
        kept = [t for t in triples if rules.accepts_query(object_counts[t.subject, t.relation])]
        steps.add_article("after clipping", len(kept))

        has_enough_triples = len(kept) >= rules.min_triples
        steps.add_article("after distilling", len(kept) * has_enough_triples)
        for subject in sorted({t.subject for t in kept if has_enough_triples}):
            clipped = [t for t in triples if t.subject == subject and t not in kept]
            exhaustive = document.exhaustive - {t.relation for t in clipped}
            yield replace(
                document,
                id=f"{document.id or number}#{subject}" if document.subject is None else document.id,
                subject=subject,
                triples=tuple(t for t in kept if t.subject == subject),
                # Clipped triples are true, so they must not be scored as false positives.
                uncertain=(*(t for t in document.uncertain if t.subject == subject), *clipped),
                exhaustive=exhaustive,
                is_sparse=not exhaustive if document.exhaustive else document.is_sparse,
                unanswerable=tuple(query for query in document.unanswerable if query[0] == subject),
            )
