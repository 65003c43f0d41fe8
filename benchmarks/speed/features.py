"""Times each feature through each interface that has it."""

import json
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import qa4ie
from benchmarks.speed.running import Service, measure_latency, print_row, run_command, run_service
from benchmarks.speed.texts import SUFFIXES, Size, TextGenerator
from qa4ie.exporters.formats import ExportFormat
from qa4ie_model.data.corpus import read_corpus, write_corpus

CALL_COUNTS = {Size.SENTENCE: 20, Size.DOCUMENT: 20, Size.REPORT: 2, Size.BOOK: 1}
BATCH_SIZES = {Size.SENTENCE: 16, Size.DOCUMENT: 16, Size.REPORT: 2, Size.BOOK: 1}  # texts
VERBS = "criticised", "praised", "thanked", "blamed", "hired", "warned", "interviewed", "succeeded"
NEW_RELATIONS = [
    {"id": f"{verb}_by", "label": f"was {verb} by", "question": f"Who {verb} {{subject}}?"} for verb in VERBS
]
ENTITY_TYPES = [{"id": label, "label": label} for label in ("disease", "vehicle", "weapon")]
OPTIONS = {
    "extraction": {},
    "with `date`, `inferred` and `inverses`": {"date": "2024-03-15", "inferred": True, "inverses": True},
    "a new relation": {"relations": NEW_RELATIONS[:1]},
    "eight new relations": {"relations": NEW_RELATIONS},
    "three custom entity types": {"entity_types": ENTITY_TYPES},
}


class FeatureTimer:
    def __init__(self, service: Service, data: Path, *, quick: bool) -> None:
        self._service, self._data, self._is_quick = service, data, quick
        self._texts, self._send, self._directory = TextGenerator(data), service.send, service.directory

    def time_calls(self, row: tuple[str, str, str], call: Callable[[Any], object], arguments: Iterable[Any]) -> None:
        try:
            result = measure_latency(call, arguments)
        except OSError as error:  # such as a reader without the capability; the other rows are still of use
            result = f"failed: {error}"
        print_row(*row, result)

    def time_command(self, feature: str, input_: str, *arguments: object, interface: str = "command") -> None:
        self.time_calls((feature, interface, input_), lambda _: run_command(self._directory, *arguments), [None])

    def generate_texts(self, size: Size, count: int) -> list[str]:
        return [self._texts.generate_text(size) for _ in range(count)]

    def time_options(self, size: Size) -> None:
        for feature, options in OPTIONS.items():
            count = min(CALL_COUNTS[size], 7) if options and self._is_quick else CALL_COUNTS[size]
            extract = partial(self._service.extract, **options)
            self.time_calls((feature, "HTTP", size), extract, self.generate_texts(size, count))

    def time_interfaces(self, size: Size) -> None:
        batch_size, extractor = BATCH_SIZES[size], qa4ie.load(data_dir=self._directory)
        batch = {"documents": [{"text": text} for text in self.generate_texts(size, batch_size)]}
        inputs = f"{batch_size} × {size}"
        self.time_calls(("extraction", "HTTP batch", inputs), partial(self._send, "/extract/batch"), [batch])
        self.time_calls(("extraction", "Python", size), extractor.extract, self.generate_texts(size, CALL_COUNTS[size]))
        texts = self.generate_texts(size, batch_size)
        self.time_calls(("extraction", "`extract_many`", inputs), lambda _: list(extractor.extract_many(texts)), [None])
        self.time_command("extraction", size, "extract", *self._texts.write_files(size, "txt", 1, self._directory))
        if not self._is_quick:
            (path,) = self._texts.write_files(size, "txt", 1, self._directory)
            self.time_command("extraction", size, "extract", path, "--ray", "local", interface="Ray")

    def time_formats(self, size: Size) -> None:
        for suffix in SUFFIXES:
            paths = self._texts.write_files(size, suffix, min(CALL_COUNTS[size], 5), self._directory)
            path = f"/extract?input_format={ {'md': 'markdown', 'txt': 'text'}.get(suffix, suffix) }"
            upload = partial(self._send, path, media_type="application/octet-stream")
            self.time_calls((suffix, "upload", size), upload, (path.read_bytes() for path in paths))

    def time_graph(self) -> None:
        facts = [json.loads(line) for line in self._send("/export?format=jsonl").splitlines()]
        stored, subjects = (
            f"{len(facts):,} facts",
            list({f["subject"]["key"]: f["subject"] for f in facts}.values())[:20],
        )
        routes = {
            "knowledge base search": [f"/kb/search?q={quote(s['name'])}" for s in subjects],
            "an entity's relations": [f"/relations/{quote(s['key'])}" for s in subjects],
            "facts by entity": [f"/facts?entity={quote(s['key'])}" for s in subjects],
            "entity search": [f"/entities?q={quote(s['name'][:6])}" for s in subjects],
            "full-text search": [f"/documents?q={quote(s['name'])}" for s in subjects],
            "two-step neighbourhood": [f"/graph?depth=2&entity={quote(s['key'])}" for s in subjects],
            "shortest paths": [
                f"/graph?{urlencode({'entity': s['key'], 'to': subjects[0]['key']})}" for s in subjects[1:]
            ],
            "change feed, first page": ["/changes"] * 5,
        }
        for feature, paths in routes.items():
            self.time_calls((feature, "HTTP", stored), self._send, paths)
        review = partial(self._send, body={"review": "accepted"}, method="PATCH")
        self.time_calls(("reviewing a fact", "HTTP", stored), review, [f"/facts/{fact['id']}" for fact in facts[:20]])
        self.time_command("an entity's relations", stored, "relations", subjects[0]["key"])
        for format_ in ExportFormat:
            self.time_calls((f"export, {format_}", "HTTP", stored), self._send, [f"/export?format={format_}"])
        self.time_command("export, jsonl", stored, "export", "--format", "jsonl")

    def time_evaluation(self) -> None:
        documents = read_corpus(self._data / "documents/redocred-test-first-half.json.gz")
        count, first, second = 10 if self._is_quick else 50, self._directory / "1.jsonl", self._directory / "2.jsonl"
        write_corpus(documents[:count], first)
        write_corpus(documents[count : 2 * count], second)

        def run_evaluation(content: bytes) -> None:
            job = json.loads(self._send("/evaluate", content, "application/x-ndjson"))
            while job["status"] in ("queued", "running"):
                time.sleep(0.05)
                job = json.loads(self._send(f"/evaluate/{job['id']}"))
            assert job["status"] == "done", job

        self.time_calls(("evaluation", "HTTP", f"{count} documents"), run_evaluation, [first.read_bytes()])
        self.time_command("evaluation", f"{count} documents", "evaluate", second)


def report_features(data: Path, *, quick: bool) -> None:
    with run_service() as service:
        timer = FeatureTimer(service, data, quick=quick)
        if not quick:
            timer.time_command("import", "516,473 entities", "kb", "import", data / "kb/wikidata-subset.jsonl.gz")
        for size in [Size.DOCUMENT] if quick else Size:
            timer.time_options(size)
            timer.time_interfaces(size)
            timer.time_formats(size)
        timer.time_graph()
        timer.time_evaluation()
