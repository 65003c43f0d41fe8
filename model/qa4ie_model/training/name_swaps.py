"""Replaces names, so that the reader learns from the text instead of memorizing facts."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, pairwise

from qa4ie_model.data.corpus import LabelledDocument
from qa4ie_model.data.labels import map_offsets

# Places keep their names: a demonym or a country is part of what states a fact.
_SWAP_PROBABILITIES = {"PER": 0.8, "ORG": 0.5}


class NameSwapper:
    def __init__(self, documents: Iterable[LabelledDocument]) -> None:
        names = defaultdict(set)
        for document in documents:
            for entity in document.entities:
                if entity.type in _SWAP_PROBABILITIES:
                    name = document.text[slice(*entity.mentions[0][0])]
                    if name[0].isupper() and (entity.type == "PER") <= len(name.split()) - 1 < 3:
                        names[entity.type].add(name)
        self._names = {type_: sorted(values) for type_, values in names.items()}

    def swap_names(self, document: LabelledDocument, rng: random.Random) -> LabelledDocument:
        text, edits = document.text, []
        spans = sorted(span for entity in document.entities for mention in entity.mentions for span in mention)
        if any(first[1] > second[0] for first, second in pairwise(spans)):
            return document
        for entity in document.entities:
            if entity.type not in self._names or rng.random() >= _SWAP_PROBABILITIES[entity.type]:
                continue
            mentions = {mention[0]: text[slice(*mention[0])].split() for mention in entity.mentions}
            full_name, words = max(mentions.values(), key=len), rng.choice(self._names[entity.type]).split()
            # A long name says what its bearer is, and an acronym would no longer match.
            if len(full_name) > 3 or any(not set(name) <= set(full_name) for name in mentions.values()):
                continue
            for span, name in mentions.items():
                short_name = words[0] if name[0] == full_name[0] else words[-1]
                edits.append((*span, " ".join(words) if name == full_name else short_name))
        edits.sort()
        ends = [end for _, end, _ in edits]
        shifts = [0, *accumulate(len(name) - (end - start) for start, end, name in edits)]
        parts = (text[kept_from:start] + name for kept_from, (start, _, name) in zip([0, *ends], edits, strict=False))
        swapped = map_offsets(document, lambda offset: offset + shifts[bisect_right(ends, offset)])
        return replace(swapped, text="".join(parts) + text[max(ends, default=0) :])
