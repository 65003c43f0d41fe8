"""Generates unique texts of each size, and files that contain them."""

import csv
import html
import json
import random
import re
from enum import StrEnum
from functools import cache
from itertools import chain, repeat
from pathlib import Path

from qa4ie_model.data.corpus import read_corpus
from tests.service.converters.article import convert_with_libreoffice

SUFFIXES = "txt", "md", "html", "docx", "pdf", "csv", "jsonl"
_CONVERSIONS = {"docx": ("html", "docx:MS Word 2007 XML"), "pdf": ("docx", "pdf:writer_pdf_Export")}


class Size(StrEnum):
    SENTENCE = "sentence"
    DOCUMENT = "document"
    REPORT = "report"
    BOOK = "book"


WORD_COUNTS = {Size.SENTENCE: 20, Size.DOCUMENT: 200, Size.REPORT: 8_000, Size.BOOK: 100_000}


@cache
def _load_articles(data: Path) -> list[str]:
    return [document.text + "\n\n" for document in read_corpus(data / "documents/wikinews-unlabelled.jsonl.gz")]


class TextGenerator:
    def __init__(self, data: Path) -> None:
        """When the corpus is exhausted, its articles are reused in shuffled order."""
        articles, rng = _load_articles(data), random.Random(0)
        rounds = chain([articles], (rng.sample(articles, len(articles)) for _ in repeat(None)))
        self._words = (word for text in chain.from_iterable(rounds) for word in re.findall(r"\S+\s*", text))

    def generate_text(self, size: Size) -> str:
        return self.generate_words(WORD_COUNTS[size])

    def generate_words(self, word_count: int) -> str:
        """Returns the next unused text of about `word_count` words, which ends with a sentence."""
        words = [next(self._words) for _ in range(word_count - 10)]
        while not re.search(r"[a-z][.!?]\s|\n\n", words[-1]):
            words.append(next(self._words))
        return "".join(words)

    def write_files(self, size: Size, suffix: str, count: int, directory: Path) -> list[Path]:
        paths = [directory / f"{size}-{index}.{suffix}" for index in range(count)]
        if suffix in _CONVERSIONS:
            source, target = _CONVERSIONS[suffix]
            convert_with_libreoffice(directory, target, *self.write_files(size, source, count, directory))
            return paths
        for path in paths:
            text = self.generate_text(size)
            with path.open("w", encoding="utf-8", newline="") as file:
                if suffix == "csv":
                    csv.writer(file).writerows([["text"], [text]])
                elif suffix == "html":
                    file.writelines(
                        [
                            '<meta charset="utf-8">',
                            *(f"<p>{html.escape(paragraph)}</p>" for paragraph in text.splitlines() if paragraph),
                        ]
                    )
                else:
                    file.write(json.dumps({"text": text}) if suffix == "jsonl" else text)
        return paths
