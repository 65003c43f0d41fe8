"""Trains the linker's ranking on the entity types and facts that the reader predicts.

python -m qa4ie.tools.train_linker LABELLED... --silver FILE --phrases FILE --news FILE --alias-counts FILE
"""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie.schemas.request import ExtractionRequest
from qa4ie_linker import DocumentEntity, Linker
from qa4ie_linker.ranking.ranker import RANKING_FILE, build_untrained_rankings, save_rankings
from qa4ie_linker.training.examples import Example
from qa4ie_linker.training.fit import fit_rankings
from qa4ie_linker.training.link_counts import count_table_links
from qa4ie_model.data.corpus import read_corpus

# Model-labelled ids for mentions in Wikinews articles, by document and offsets. The labelled sets contain no news.
_NEWS_LINKS_PATH = RANKING_FILE.with_name("news_links.tsv")
_SILVER_WEIGHT = 0.5


def read_examples(pipeline: Pipeline, paths: Sequence[Path], weight: float = 1.0) -> Iterator[Example]:
    """Yield a training example with sample weight `weight` for each labelled document in `paths`."""
    for path in paths:
        for document in read_corpus(path):
            example = _build_linker_input(pipeline, ExtractionRequest(text=document.text, entities=document.entities))
            ids = {index: entity.kb_id for index, entity in enumerate(document.entities)}
            yield replace(example, ids=ids, collection=path.name.partition(".")[0], weight=weight)


def read_news(pipeline: Pipeline, path: Path) -> Iterator[Example]:
    """Yield examples extracted from raw articles. An entity is labelled if one of its mentions has a labelled span."""
    labels: defaultdict[str, dict[tuple[int, int], str | None]] = defaultdict(dict)
    for row in csv.DictReader(_NEWS_LINKS_PATH.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        labels[row["document"]][int(row["start"]), int(row["end"])] = row["id"] or None
    for document in read_corpus(path):
        if ids_by_span := labels.get(document.id):
            yield replace(_extract_and_label(pipeline, document.text, ids_by_span), collection="news")


def read_noun_phrases(pipeline: Pipeline, path: Path) -> Iterator[Example]:
    """Yield examples extracted from the raw text of a corpus whose mentions are whole noun phrases."""
    for document in read_corpus(path):
        text = document.text
        ids_by_span = {
            (start + (len("the ") if text[start:end].lower().startswith("the ") else 0), end): entity.kb_id
            for entity in document.entities
            for start, end in [(mention[0][0], mention[-1][1]) for mention in entity.mentions]
            if entity.kb_id or text[start].isupper()
        }
        example = _extract_and_label(pipeline, text, ids_by_span)
        yield replace(example, collection=path.name.partition(".")[0], weight=_SILVER_WEIGHT)


def _extract_and_label(pipeline: Pipeline, text: str, ids_by_span: Mapping[tuple[int, int], str | None]) -> Example:
    example = _build_linker_input(pipeline, ExtractionRequest(text=text))
    ids = {
        index: ids_by_span[span]
        for index, entity in enumerate(example.entities)
        for span in entity.spans
        if span in ids_by_span
    }
    return replace(example, ids=ids)


def _build_linker_input(pipeline: Pipeline, request: ExtractionRequest) -> Example:
    result = pipeline.run(request, pipeline.ontology)
    entities = [
        DocumentEntity(
            entity["type"],
            tuple(" ".join(mention["text"].split()) for mention in entity["mentions"]),
            tuple((mention["start"], mention["end"]) for mention in entity["mentions"]),
        )
        for entity in result.entities
    ]
    facts = [(f.subject, f.relation, f.object) for f in result.facts if f.confidence >= pipeline.reader.threshold]
    return Example(request.text, entities, facts, {})


def main(
    labelled: Annotated[list[Path], typer.Argument(help="Documents whose mentions have Wikidata ids.")],
    silver: Annotated[list[Path] | None, typer.Option(help="Documents with model-labelled Wikidata ids.")] = None,
    news: Annotated[Path | None, typer.Option(help="The Wikinews articles that the shipped labels refer to.")] = None,
    phrases: Annotated[Path | None, typer.Option(help="Linked documents whose mentions are noun phrases.")] = None,
    alias_counts: Annotated[Path | None, typer.Option(help="Link counts by alias, from Wikipedia's tables.")] = None,
) -> None:
    """Train against the Wikidata sources in the data directory, and print cross-validation metrics."""
    settings = Settings()
    pipeline = Pipeline.load(settings, Linker(settings.data_dir, build_untrained_rankings()))
    examples = [
        *read_examples(pipeline, labelled),
        *read_examples(pipeline, silver or [], _SILVER_WEIGHT),
        *(read_noun_phrases(pipeline, phrases) if phrases else ()),
        *(read_news(pipeline, news) if news else ()),
    ]
    wikidata = pipeline.linker.snapshot().wikidata
    table_counts = count_table_links(alias_counts, wikidata.indexes) if alias_counts else {}
    rankings, metrics_by_group = fit_rankings(examples, wikidata, table_counts)
    save_rankings(rankings)
    for group, metrics in metrics_by_group.items():
        print(f"{group:28}", json.dumps(metrics))
    print(f"Wrote {RANKING_FILE}")


if __name__ == "__main__":
    typer.run(main)
