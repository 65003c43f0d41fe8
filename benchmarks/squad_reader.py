"""A transformer that was trained on SQuAD, behind the reader's interface, as a baseline."""

from collections.abc import Mapping, Sequence
from itertools import batched

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from qa4ie_model.devices import has_fast_bfloat16
from qa4ie_model.inference.reader import Reader
from qa4ie_model.paper.answering import AnswerCandidate, QueryReader
from qa4ie_model.paper.decoding import decode_best_span
from qa4ie_model.preprocessing.text import SUBJECT, TokenizedText
from qa4ie_model.preprocessing.windows import Window
from qa4ie_model.relations import Question, Relation

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
QUERY_BATCH_SIZE = 8


class SquadReader(QueryReader):
    def __init__(self, entity_reader: Reader, questions: Mapping[str, str], threshold: float) -> None:
        """`questions` maps the id of each relation to extract to its question template."""
        super().__init__(entity_reader)
        self.version = f"distilbert-{entity_reader.version}-{threshold}"
        self.relations = tuple(relation for relation in entity_reader.relations if relation.id in questions)
        self.threshold = threshold
        self._questions = questions
        self._tokenizer = AutoTokenizer.from_pretrained(DISTILBERT)
        dtype = torch.bfloat16 if has_fast_bfloat16(self.device) else torch.float32
        self._model = AutoModelForQuestionAnswering.from_pretrained(DISTILBERT, dtype=dtype).to(self.device)

    def format_query(self, relation: Relation | Question, name: str) -> str:
        template = relation.question if isinstance(relation, Question) else self._questions[relation.id]
        return template.replace(SUBJECT, name)

    def find_answers(self, text: TokenizedText, window: Window, queries: Sequence[str]) -> list[AnswerCandidate]:
        batches = batched(queries, QUERY_BATCH_SIZE, strict=False)
        return [answer for batch in batches for answer in self._find_batch_answers(text, window, list(batch))]

    @torch.inference_mode()
    def _find_batch_answers(self, text: TokenizedText, window: Window, queries: list[str]) -> list[AnswerCandidate]:
        start, end = text.get_span(window.start, window.end - 1)
        rows = self._tokenizer(
            queries,
            [text.string[start:end]] * len(queries),
            truncation="only_second",
            stride=64,
            return_overflowing_tokens=True,  # the window was measured with a different tokenizer
            padding=True,
            pad_to_multiple_of=16,
            return_tensors="pt",
        ).to(self.device)
        output = self._model(rows["input_ids"], rows["attention_mask"])
        scores = torch.stack([output.start_logits, output.end_logits], 1).float().cpu()
        candidates: list[list[AnswerCandidate]] = [[] for _ in queries]
        for row, query in enumerate(rows["overflow_to_sample_mapping"].tolist()):
            context_tokens = [index for index, sequence_id in enumerate(rows.sequence_ids(row)) if sequence_id == 1]
            # [CLS], the first token, represents the end symbol.
            span = decode_best_span(scores[row][:, [*context_tokens, 0]].log_softmax(-1).numpy())
            first, last = (rows.token_to_chars(row, context_tokens[span.words[side]]) for side in (0, -1))
            (first_word,), (last_word,) = text.find_word_ranges(np.array([[first.start, last.end]]) + start)
            words = tuple(range(first_word, last_word + 1))
            candidates[query].append(AnswerCandidate(words, span.margin, span.compute_confidence("product")))
        return [max(answers, key=lambda answer: answer.confidence) for answers in candidates]
