"""The CPU time of each adapter, relative to `extract_many` on the same texts.

python -m benchmarks.integrations CORPUS.jsonl.gz
"""

import asyncio
import gzip
import json
import time
from itertools import islice
from pathlib import Path
from statistics import median

import spacy
import typer
from langchain_core.documents import Document
from llama_index.core.schema import TextNode
from mcp import Client

import qa4ie
import qa4ie.integrations.spacy
from qa4ie.integrations.langchain import QA4IEGraphTransformer
from qa4ie.integrations.llama_index import QA4IEPathExtractor
from qa4ie.integrations.mcp.server import create_server


def main(corpus: Path, document_count: int = 20, round_count: int = 5) -> None:
    with gzip.open(corpus, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, document_count)]
    extractor, nlp = qa4ie.load(), spacy.blank("en")
    nlp.add_pipe("qa4ie")
    transformer, path_extractor = QA4IEGraphTransformer(extractor), QA4IEPathExtractor(extractor)
    server = create_server(lambda: extractor, qa4ie.open_store, allow_writes=False)

    async def call_extract_tool() -> None:
        async with Client(server) as client:
            for text in texts:
                await client.call_tool("extract", {"text": text})

    tasks = {
        "extract_many": lambda: list(extractor.extract_many(texts)),
        "spaCy": lambda: [doc._.triples for doc in nlp.pipe(texts)],
        "LangChain": lambda: transformer.convert_to_graph_documents([Document(text) for text in texts]),
        "LlamaIndex": lambda: path_extractor([TextNode(text=text) for text in texts]),
        "MCP": lambda: asyncio.run(call_extract_tool()),
        "pandas": lambda: qa4ie.to_pandas(extractor.extract_many(texts)),
        "NetworkX": lambda: qa4ie.to_networkx(extractor.extract_many(texts)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in tasks}
    for _ in range(round_count + 1):  # the first round warms up
        for name, task in tasks.items():
            start_time = time.process_time()
            task()
            seconds[name].append(time.process_time() - start_time)
    for name, times in seconds.items():
        ratios = [ours / baseline for ours, baseline in zip(times[1:], seconds["extract_many"][1:], strict=True)]
        print(f"{name}: {median(times[1:]):.2f} s, ratio {median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})")


if __name__ == "__main__":
    typer.run(main)
