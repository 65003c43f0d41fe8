"""Inflects a verb phrase, so that one template serves statements, negations, questions and plans."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, Self

Agreement = Literal["it", "we", "I"]


@dataclass(frozen=True)
class Verb:
    base: str
    present: str
    past: str
    participle: str
    gerund: str


def _parse_verb(entry: str) -> Verb:
    base, *irregular = entry.split("/")
    stem = base[:-1] + "i" if base.endswith("y") and base[-2] not in "aeiou" else base
    present = stem + ("es" if stem != base or base.endswith(("s", "sh", "ch", "x", "o")) else "s")
    past = irregular[0] if irregular else stem.removesuffix("e") + "ed"
    participle = irregular[1] if len(irregular) > 1 else past
    gerund = irregular[2] if len(irregular) > 2 else base.removesuffix("e") + "ing"
    return Verb(base, {"be": "is", "have": "has"}.get(base, present), past, participle, gerund)


@cache
def load_verb_forms() -> dict[str, Verb]:
    """Return each verb in `verbs.txt`, keyed by its present, past and participle forms."""
    lines = Path(__file__).with_name("verbs.txt").read_text(encoding="utf-8").splitlines()
    verbs = [_parse_verb(entry) for line in lines if not line.startswith("#") for entry in line.split()]
    return {form: verb for verb in verbs for form in (verb.present, verb.past, verb.participle)}


@dataclass(frozen=True)
class VerbPhrase:
    verb: Verb
    rest: str
    past: bool
    agreement: Agreement = "it"

    @classmethod
    def parse(cls, text: str, agreement: Agreement) -> Self:
        word, _, rest = text.strip().partition(" ")
        verb = load_verb_forms()[word]
        return cls(verb, rest.strip(), past=word != verb.present, agreement=agreement)

    def to_past_tense(self) -> Self:
        return replace(self, past=True)

    @property
    def is_copula(self) -> bool:
        return self.verb.base == "be"

    @property
    def is_perfect(self) -> bool:
        """True of "has worked", false of "has offices"."""
        word = self.rest.partition(" ")[0]
        return self.verb.base == "have" and word in load_verb_forms() and load_verb_forms()[word].participle == word

    @property
    def finite_verb(self) -> str:
        if self.is_copula and self.agreement == "we":
            return "were" if self.past else "are"
        if self.past:
            return self.verb.past
        if self.agreement == "it":
            return self.verb.present
        return "am" if self.is_copula else self.verb.base

    @property
    def auxiliary(self) -> str:
        if self.is_copula or self.is_perfect:
            return self.finite_verb
        return "did" if self.past else "does" if self.agreement == "it" else "do"

    @property
    def after_auxiliary(self) -> str:
        return self.rest if self.is_copula or self.is_perfect else self.base

    @property
    def finite(self) -> str:
        return f"{self.finite_verb} {self.rest}"

    @property
    def base(self) -> str:
        return f"{self.verb.base} {self.rest}"

    @property
    def participle(self) -> str:
        return self.rest if self.is_perfect else f"{self.verb.participle} {self.rest}"

    @property
    def infinitive(self) -> str:
        """The form after "is said to". The past tense becomes "have ...ed"."""
        return f"have {self.participle}" if self.past else self.base

    @property
    def gerund(self) -> str:
        return f"having {self.participle}" if self.past else f"{self.verb.gerund} {self.rest}"

    @property
    def negative_form(self) -> str:
        negations = "[ not| not|n't]" if self.auxiliary != "am" else " not"
        return f"{self.auxiliary}{negations} {self.after_auxiliary}"

    @property
    def never_form(self) -> str:
        if self.past:
            return self.insert_adverb("never")
        return f"{'has' if self.agreement == 'it' else 'have'} never {self.participle}"

    def insert_adverb(self, adverb: str) -> str:
        if self.is_copula or self.is_perfect:
            return f"{self.finite_verb} {adverb} {self.rest}"
        return f"{adverb} {self.finite}"
