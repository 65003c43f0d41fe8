"""Builds question and statement templates from a relation's name, such as "killer", "armed with" or "sells"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

PREPOSITIONS = frozenset("of by in on at to for with from as after into under through over near against".split())  # noqa: SIM905

_SIMPLE_PHRASE = re.compile(r"[a-z][a-z-]+( [a-z-]+){0,3}")
_FUNCTION_WORDS = frozenset("a an the this that which who is are has have not or".split())  # noqa: SIM905
_IRREGULAR_PARTICIPLES = frozenset(
    "born built found given held known led made run seen set shown sold taken written".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Phrase:
    """A relation name's templates. `{what}` is the question word, `{subject}` the subject, `{object}` the answer."""

    words: str
    predicates: tuple[str, ...]  # each follows the subject
    appositives: tuple[str, ...]  # each stands between commas after the subject
    questions: tuple[str, ...]


class Grammar:
    def __init__(self, texts: Iterable[str]) -> None:
        """Collect the vocabulary of `texts`, which is used to recognize verbs."""
        self._words = frozenset(word for text in texts for word in re.findall("[a-z]+", text))

    def parse_phrase(self, words: str) -> Phrase | None:
        """Return the templates for a relation's name, or None if its grammatical form is not recognized."""
        words = re.sub(r"^(is|was|has|have|had) (an? |the )?", "", words)
        if not _SIMPLE_PHRASE.fullmatch(words):
            return None
        first, *_ = parts = words.split()
        is_participle = (first.endswith("ed") and not first.endswith("eed")) or first in _IRREGULAR_PARTICIPLES
        if first in PREPOSITIONS or not _FUNCTION_WORDS.isdisjoint(parts):
            return None
        if is_participle and parts[-1] in PREPOSITIONS:
            return _build_passive_phrase(words)
        if (stem := self._find_verb_stem(first)) and (len(parts) == 1 or parts[-1] in PREPOSITIONS):
            return _build_active_phrase(words, " ".join([stem, *parts[1:]]))
        if parts[-1] == "of":
            return _build_role_phrase(words)
        is_noun = PREPOSITIONS.isdisjoint({*parts} - {"of"}) and not parts[-1].endswith("ed")
        return build_noun_phrase(words) if is_noun else None

    def _find_verb_stem(self, word: str) -> str | None:
        stems = (word[:-1], word[:-2]) if word.endswith("s") and not word.endswith("ss") else ()
        return next((s for s in stems if s in self._words and s.removesuffix("e") + "ing" in self._words), None)


def build_noun_phrase(words: str) -> Phrase:
    return Phrase(
        words,
        (f"has {{object}} as its {words}", f"has the {words} {{object}}", f"has the {{object}} {words}"),
        (f"whose {words} is {{object}}", f"with {words} {{object}}", f"with {{object}} as {words}"),
        (
            f"{{what}} is the {words} of {{subject}}?",
            f"{{what}} was the {words} of {{subject}}?",
            f"{{what}} is {{subject}}'s {words}?",
            f"Which {words} does {{subject}} have?",
        ),
    )


def _build_passive_phrase(words: str) -> Phrase:
    verb, preposition = words.rsplit(" ", 1)
    questions = [f"{{what}} {be} {{subject}} {words}?" for be in ("is", "was")]
    questions.append(f"{preposition.title()} {{what}} was {{subject}} {verb}?")
    questions += [f"{{what}} {verb} {{subject}}?"] * 2 * (preposition == "by" and verb.endswith("ed"))
    return Phrase(words, (f"was {words} {{object}}", f"is {words} {{object}}"), (f"{words} {{object}}",), (*questions,))


def _build_active_phrase(words: str, infinitive: str) -> Phrase:
    questions = tuple(f"{{what}} {do} {{subject}} {infinitive}?" for do in ("does", "did"))
    return Phrase(words, (f"{words} {{object}}",), (f"which {words} {{object}}",), questions)


def _build_role_phrase(words: str) -> Phrase:
    questions = f"{{what}} is {{subject}} the {words}?", f"Of {{what}} is {{subject}} a {words.removesuffix(' of')}?"
    return Phrase(
        words, (f"is the {words} {{object}}",), (f"a {words} {{object}}", f"the {words} {{object}}"), questions
    )
