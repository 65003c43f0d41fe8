"""Normalizes entity names, and judges how well a name identifies an entity."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from qa4ie.pipeline.entity_keys import TITLES, fold_lookup_name, is_generic_name
from qa4ie.schemas.response import ResponseEntity
from qa4ie_linker.normalization import FUNCTION_WORDS, get_initials, split_legal_form
from qa4ie_linker.vocabulary import load_vocabulary

_GENERATIONS = {"jr": "jr", "junior": "jr", "sr": "sr", "senior": "sr", "ii": "ii", "iii": "iii", "iv": "iv"}
_ABBREVIATIONS = {"st": "saint", "mt": "mount", "ft": "fort"}
_DOTTED_INITIAL = re.compile(r"(?<=\b\w)\.(?=\w\b)")
_ALIAS_DECLARATION = re.compile(
    r"known as|formerly|previously|renamed|rebranded|name to|nicknamed|trading as|business as|\b(?:a\.?k\.?a|n[ée]e)\b"
)
_MAX_DECLARATION_LENGTH = 80  # characters between the two names
# A person's name is common if the frequencies of both parts in the linker's vocabulary reach these values.
_MIN_COMMON_SURNAME_COUNT, _MIN_COMMON_COUNT_PRODUCT = 60, 20_000
_MIN_COMMON_WORD_FRACTION = 0.2  # of a word's occurrences that are lowercase


@dataclass(frozen=True, slots=True)
class ParsedName:
    """`words` are equal for all spellings of a name. `details` may be omitted, but must not differ."""

    words: tuple[str, ...]
    details: tuple[tuple[str, str], ...] = ()

    def get_identity(self, type_: str) -> str:
        """Readers tag a name such as "YouTube" as ORG in one text and as MISC in the next, so the two are one type."""
        return f"{'ORG' if type_ == 'MISC' else type_} {' '.join(self.words)}"


@lru_cache(maxsize=4096)
def parse_name(type_: str, name: str) -> ParsedName | None:
    """Return the parts of `name`, or None for a date, a number, a bare surname or a generic name."""
    words = fold_lookup_name(name if type_ == "PER" else _DOTTED_INITIAL.sub("", name)).split()
    if type_ == "PER":
        return _parse_person_name(words)
    if type_ in ("TIME", "NUM") or not words or (type_ != "VALUE" and is_generic_name(words)):
        return None
    if len(words) > 1:
        words[0] = _ABBREVIATIONS.get(words[0], words[0])
    if type_ == "ORG":
        core_words, legal_form = split_legal_form(tuple(words))
        return ParsedName(core_words, (("legal_form", legal_form),) if legal_form else ())
    return ParsedName(tuple(words))


def is_common_name(type_: str, name: ParsedName) -> bool:
    """Return whether unrelated entities often have this name, like "John Smith" and "Apex"."""
    vocabulary = load_vocabulary()
    if type_ != "PER":
        return len(name.words) == 1 and vocabulary.lowercase_fraction.get(name.words[0], 0) >= _MIN_COMMON_WORD_FRACTION
    surname_count = vocabulary.surname_counts.get(name.words[-1], 0)
    count_product = surname_count * vocabulary.first_name_counts.get(name.words[0], 0)
    return surname_count >= _MIN_COMMON_SURNAME_COUNT and count_product >= _MIN_COMMON_COUNT_PRODUCT


def find_aliases(entity: ResponseEntity, name: ParsedName, text: str | None) -> set[ParsedName]:
    """Return the other names of `entity` that its spelling or `text` explains.

    Coreference alone is not enough, because one error would join two entities of the whole store.
    """
    type_, mentions = entity["type"], entity["mentions"]
    declared_names = {
        mention["text"]
        for first, second in pairwise(mentions if text else ())
        if 0 < second["start"] - first["end"] <= _MAX_DECLARATION_LENGTH
        and _ALIAS_DECLARATION.search(text or "", first["end"], second["start"])
        for mention in (first, second)
    }
    return {
        alias
        for spelling in {mention["text"] for mention in mentions}
        if (alias := parse_name(type_, spelling))
        and alias.words != name.words
        and (spelling in declared_names or _is_variant(type_, spelling, alias, name))
    }


def _is_variant(type_: str, spelling: str, alias: ParsedName, name: ParsedName) -> bool:
    if type_ == "PER":  # "Billy Harkaway" for "William Harkaway"; "Peña Nieto" for "Enrique Peña Nieto"
        return alias.words[-1] == name.words[-1] and alias.words[0] in (value for _, value in name.details)
    if len(alias.words) == 1 and sum(map(str.isupper, spelling)) >= 2 and len(name.words) > 1:
        all_initials = "".join(word[0] for word in name.words)
        if alias.words[0] in (get_initials(name.words), all_initials):
            return True
    is_prefix = name.words[: len(alias.words)] == alias.words and alias.words[-1] not in FUNCTION_WORDS
    return type_ == "ORG" and is_prefix and not is_common_name(type_, alias)


def _parse_person_name(words: list[str]) -> ParsedName | None:
    details = []
    if len(words) > 2 and words[-1] in _GENERATIONS:
        details.append(("generation", _GENERATIONS[words.pop()]))
    while words and words[0] in TITLES:
        del words[0]
    if sum(len(word) > 1 and word not in TITLES for word in words) < 2:
        return None
    if middle_names := [word for word in words[1:-1] if word not in TITLES]:
        details.append(("middle_name", middle_names[0]))
    return ParsedName((words[0], words[-1]), tuple(details))
