"""How long each input format takes to become text, for an article and for a book. It needs LibreOffice.

python -m benchmarks.formats DIRECTORY
"""

import csv
import json
import time
from pathlib import Path

import typer

from qa4ie.converters.files import InputFile
from qa4ie.converters.types import FileOptions, RowIdRegistry
from tests.service.converters import article

SUFFIXES = "txt", "md", "html", "docx", "pdf", "csv", "jsonl"
COPIES = {"article": 1, "book": 1000}


def write_files(directory: Path, name: str, copies: int) -> None:
    path = directory / name
    path.with_suffix(".txt").write_text("\n\n".join([article.TEXT] * copies), "utf-8")
    path.with_suffix(".md").write_text("\n\n".join([article.MARKDOWN] * copies), "utf-8")
    path.with_suffix(".html").write_text(f'<meta charset="utf-8">{article.BODY * copies}', "utf-8")
    path.with_suffix(".jsonl").write_text(f"{json.dumps({'text': article.TEXT})}\n" * copies)
    with path.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text"], *[[article.TEXT]] * copies])
    article.convert_with_libreoffice(directory, "docx:MS Word 2007 XML", path.with_suffix(".html"))
    article.convert_with_libreoffice(directory, "pdf:writer_pdf_Export", path.with_suffix(".html"))


def time_conversion(path: Path) -> tuple[float, int]:
    start_time = time.process_time()
    with path.open("rb") as content:
        file = InputFile(content, path.name, "", FileOptions())
        documents = list(file.read_rows("", RowIdRegistry())) if file.has_rows else [file.read_document()]
    return time.process_time() - start_time, sum(len(document.request["text"].split()) for document in documents)


def main(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, copies in COPIES.items():
        if not (directory / f"{name}.pdf").exists():
            write_files(directory.resolve(), name, copies)
        for suffix in SUFFIXES:
            seconds, words = min(time_conversion(directory / f"{name}.{suffix}") for _ in range(2))
            print(f"{name}.{suffix}: {words:,} words in {seconds * 1000:,.1f} ms of CPU")


if __name__ == "__main__":
    typer.run(main)
