"""Parses SQuAD questions and converts them to rows of the corpus format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from qa4ie_model.entities import Span
from qa4ie_model.relations import QUESTION_RELATION

_NAME = re.compile(r"(?<= )[A-Z][\w.-]*\w(?: (?:of |the )*[A-Z][\w.-]*\w)*")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class SquadQuestion:
    """One question with its paragraph."""

    id: str
    article: str
    context: str
    question: str
    answers: tuple[Span, ...]  # alternative correct answers; empty if the question is unanswerable

    @property
    def subject_name(self) -> str | None:
        """The longest name that the question shares with its paragraph."""
        return max((name for name in _NAME.findall(self.question) if name in self.context), key=len, default=None)


def parse_squad_questions(squad: dict[str, Any]) -> Iterator[SquadQuestion]:
    """Yield the questions of a decoded SQuAD file.

    Raises:
        KeyError: A required field is missing.
        ValueError: An answer does not occur in its paragraph.
    """
    for article in squad["data"]:
        for paragraph in article["paragraphs"]:
            context = paragraph["context"]
            for entry in paragraph["qas"]:
                answers = tuple(_find_answer_span(answer, context) for answer in entry["answers"])
                yield SquadQuestion(entry.get("id", ""), article.get("title", ""), context, entry["question"], answers)


def convert_squad_rows(squad: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a corpus row for each question. Entity 0 is its subject; entity 1 has a mention for each answer."""
    for entry in parse_squad_questions(squad):
        subject = _find_subject(entry)
        answer = [{"mentions": [list(span) for span in entry.answers]}] if entry.answers else []
        question = re.sub(_make_word_pattern(subject[0]), "{subject}", entry.question, count=1)
        yield {
            "id": entry.id,
            "text": entry.context,
            "entities": [{"mentions": [list(subject.span())]}, *answer],
            "triples": [{"subject": 0, "relation": QUESTION_RELATION.id, "object": 1} for _ in answer],
            "exhaustive": [QUESTION_RELATION.id],
            "subject": 0,
            "question": {"id": QUESTION_RELATION.id, "label": "", "question": question},
        }


def _find_answer_span(answer: dict[str, Any], context: str) -> Span:
    """Locate an answer. `answer_start` is often inaccurate, so fall back to searching for the answer's text."""
    text, start = answer["text"], answer["answer_start"]
    if start < 0 or not context.startswith(text, start):
        start = context.find(text)
    if start < 0:
        raise ValueError(f"the answer {text!r} is not in its paragraph")
    return start, start + len(text)


def _find_subject(entry: SquadQuestion) -> re.Match[str]:
    """Choose the query's subject: the longest shared name, else the longest shared word, else the first word."""
    context_words = set(_WORD.findall(entry.context))
    word = max((word for word in _WORD.findall(entry.question) if word in context_words), key=len, default=None)
    for pattern in (*(_make_word_pattern(words) for words in (entry.subject_name, word) if words), _WORD.pattern):
        if match := re.search(pattern, entry.context):
            return match
    raise ValueError("the paragraph has no words")


def _make_word_pattern(words: str) -> str:
    return rf"\b{re.escape(words)}\b"
