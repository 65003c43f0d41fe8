"""Scores the text of web pages against their articles, by four-word shingles, averaged over the pages.

python -m benchmarks.web_pages DIRECTORY

DIRECTORY has pages of scrapinghub/article-extraction-benchmark as ID.html, and articles.json maps each ID to its text.
"""

import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import typer

from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions


def count_shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[index : index + 4]) for index in range(max(len(words) - 3, 1)))


def score_page(path: Path, article: str) -> tuple[float, float, float]:
    """Return the precision, the recall and the CPU seconds."""
    start_time = time.process_time()
    with path.open("rb") as content:
        text = InputFile(content, path.name, "", FileOptions(encoding="utf-8")).read_document().request["text"]
    seconds = time.process_time() - start_time
    predicted, expected = count_shingles(text), count_shingles(article)
    correct_count = (predicted & expected).total()
    return correct_count / predicted.total(), correct_count / expected.total(), seconds


def main(directory: Path) -> None:
    articles = json.loads((directory / "articles.json").read_text("utf-8"))
    scores = [score_page(directory / f"{page_id}.html", articles[page_id]) for page_id in sorted(articles)]
    for name, subset in {"development": scores[::2], "held out": scores[1::2], "all": scores}.items():
        precision, recall, seconds = map(mean, zip(*subset, strict=True))
        print(
            f"{name}: {len(subset)} pages, precision {precision:.3f}, recall {recall:.3f}, {seconds * 1000:.1f} ms each"
        )


if __name__ == "__main__":
    typer.run(main)
