"""Annotation files: labels by id and offset, for texts that are distributed separately.

A row is in the corpus format. In place of `text` it may have `source`, a file of the data directory, and `span`, the
part of that file's document `id` that its offsets refer to.
"""

from functools import lru_cache
from pathlib import Path

from qa4ie_model.data.corpus import LabelledDocument, parse_document, parse_documents
from qa4ie_model.data.json_files import read_json_values

ANNOTATION_DIRECTORY = Path(__file__).with_name("annotations")


def read_annotations(name: str, data_directory: Path) -> list[LabelledDocument]:
    """Read the annotation file `name`, with its texts from `data_directory`. Raises ModelError if one is missing."""
    documents = []
    for _, row in read_json_values(ANNOTATION_DIRECTORY / f"{name}.jsonl.gz"):
        if "source" in row:
            row["text"] = read_texts(data_directory / row["source"])[row["id"]][slice(*row["span"])]
        documents.append(parse_document(row))
    return documents


@lru_cache(maxsize=8)
def read_texts(path: Path) -> dict[str, str]:
    """Return the texts of a corpus by id. A SQuAD paragraph's id is its article's title and its index there."""
    values = list(read_json_values(path))
    if values and isinstance(squad := values[0][1], dict) and "data" in squad:
        return {
            f"{article['title']}/{index}": paragraph["context"]
            for article in squad["data"]
            for index, paragraph in enumerate(article["paragraphs"])
        }
    return {
        document.id or str(index): document.text for index, document in enumerate(parse_documents(values, str(path)))
    }
