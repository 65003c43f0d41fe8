"""Step 1, named entity recognition: the reader's tagging head by default, or any installed spaCy model."""

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol

from qa4ie.core.errors import SetupError
from qa4ie_model.entities import NAME_TYPES, Entity
from qa4ie_model.inference.encoded import EncodedText, decode_mentions

SENTENCES_PER_CHUNK = 200  # a stock pipeline needs about 1 GB per 100,000 characters

# Maps OntoNotes and CoNLL labels to DocRED's entity types. Any other label maps to MISC.
_TYPES_BY_LABEL = {type_: type_ for type_ in NAME_TYPES} | {
    "PERSON": "PER",
    "GPE": "LOC",
    "FAC": "LOC",
    "NORP": "LOC",
    "DATE": "TIME",
    "CARDINAL": "NUM",
    "ORDINAL": "NUM",
    "QUANTITY": "NUM",
    "MONEY": "NUM",
    "PERCENT": "NUM",
}


class Recognizer(Protocol):
    def find_mentions(self, encoded: EncodedText) -> list[Entity]:
        """Return one entity per mention of `encoded`, in text order."""


class TaggingHeadRecognizer:
    """Recognizes entities with the reader's tagging head, reusing the encoder pass."""

    def find_mentions(self, encoded: EncodedText) -> list[Entity]:
        return decode_mentions(encoded)


class SpacyModelRecognizer:
    """Recognizes entities with the spaCy model `name`.

    Raises:
        SetupError: spaCy cannot load the model.
    """

    def __init__(self, name: str) -> None:
        import spacy  # takes seconds, and imports torch

        try:
            self._nlp = spacy.load(name)
        except (OSError, ImportError, ValueError) as error:
            raise SetupError(f"QA4IE_SPACY_MODEL: spaCy cannot load {name!r}. {error}") from error
        self._lock = threading.Lock()

    def find_mentions(self, encoded: EncodedText) -> list[Entity]:
        # The memory zone frees the document's strings on exit. Zones share one pool, hence the lock.
        with self._lock, self._nlp.memory_zone():
            return list(self._iterate_mentions(encoded))

    def _iterate_mentions(self, encoded: EncodedText) -> Iterator[Entity]:
        text = encoded.text
        chunk_boundaries = [*text.starts[text.sentence_starts[:-1:SENTENCES_PER_CHUNK]].tolist(), len(text.string)]
        for start, end in pairwise(chunk_boundaries):
            for span in self._nlp(text.string[start:end]).ents:
                # The reader was trained on names without a leading article or a possessive suffix.
                tokens = [token for token in span if not token.is_space]
                tokens = tokens[1:] if tokens and tokens[0].text == "the" else tokens
                tokens = tokens[:-1] if tokens and tokens[-1].text in ("'s", "’s") else tokens
                if tokens:
                    offsets = start + tokens[0].idx, start + tokens[-1].idx + len(tokens[-1])
                    yield Entity(_TYPES_BY_LABEL.get(span.label_, "MISC"), ((offsets,),), confidence=1.0)
