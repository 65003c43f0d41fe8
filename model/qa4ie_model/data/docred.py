"""Converts DocRED documents to rows of the corpus format, detokenizing their text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from qa4ie_model.entities import Span

_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]}/-]|['’](s|ll|re|ve|d|m)?|n['’]t|”")
_NO_SPACE_AFTER = frozenset("([{$£€#/-“")


def convert_docred_rows(documents: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield a corpus row for each document. Every relation that occurs in `documents` is marked exhaustive."""
    relations = {label["r"] for document in documents for label in document.get("labels", ())}
    for document in documents:
        text, token_spans = _detokenize(document["sents"])
        yield {
            "id": document.get("title", ""),
            "text": text,
            "entities": [
                {
                    "type": Counter(mention["type"] for mention in mentions).most_common(1)[0][0],
                    "mentions": [
                        _get_outer_span(token_spans[mention["sent_id"]][slice(*mention["pos"])]) for mention in mentions
                    ],
                }
                for mentions in document["vertexSet"]
            ],
            "triples": [
                {
                    "subject": label["h"],
                    "relation": label["r"],
                    "object": label["t"],
                    "evidence": [_get_outer_span(token_spans[sentence]) for sentence in label.get("evidence", ())],
                }
                for label in document.get("labels", ())
            ],
            "exhaustive": relations,
        }


def _get_outer_span(spans: list[Span]) -> list[int]:
    return [spans[0][0], spans[-1][1]]


def _detokenize(sentences: list[list[str]]) -> tuple[str, list[list[Span]]]:
    """Return the text, and the character spans of each sentence's tokens."""
    text, token_spans = "", []
    in_quote, omit_space = False, True
    for tokens in sentences:
        spans = []
        for token in tokens:
            in_quote ^= token == '"'
            closes_quote = token == '"' and not in_quote
            if not (omit_space or closes_quote or _NO_SPACE_BEFORE.fullmatch(token)):
                text += " "
            spans.append((len(text), len(text) + len(token)))
            text += token
            omit_space = token in _NO_SPACE_AFTER or (token == '"' and in_quote)
        token_spans.append(spans)
    return text, token_spans
