"""Detects non-English text by its stop words, which is accurate enough for a warning and takes microseconds."""

import re

from qa4ie.schemas.response import ResponseWarning

_SAMPLE_CHARACTERS = 3000
_WORD = re.compile(r"[^\W\d_]+")
_LAST_LATIN_LETTER = "\u024f"
_ENGLISH_STOP_WORDS = frozenset(
    _WORD.findall(
        "the of and to for with that this from by at on is was are were has have had been will would not it its he she "
        "they we you his her their who which after but or as be said born"
    )
)
# Stop words of the major Latin-script languages, excluding those that are also English words.
_FOREIGN_STOP_WORDS = frozenset(
    _WORD.findall(
        "der das und ist wurde wurden von mit ein eine einer sich nicht auf im für den dem als sie geboren "
        "le la les des du et est une dans pour sur avec qui que elle été à né née au "
        "el los las y en por con una fue es del de se su nació "
        "il di che è della nel alla nata nato ha "
        "em um uma foi não da dos na os é nasceu "
        "het een van werd zijn op te och är av på som att til og ble født föddes "
        "w z się jest był była nie je byl ve bir ile yang dan dari adalah oli ja și în fost"
    )
)
_NAME_PARTICLES = frozenset(_WORD.findall("von der den van de la le du des del della di da dos el y"))


def get_language_warnings(text: str) -> list[ResponseWarning]:
    """Return a `not-english` warning if `text` does not look like English, otherwise an empty list."""
    start = max(0, (len(text) - _SAMPLE_CHARACTERS) // 2)  # the middle, as a title page is unrepresentative
    if not _is_non_english(_WORD.findall(text, start, start + _SAMPLE_CHARACTERS)):
        return []
    detail = "The text does not look like English. Only English is read, so facts will be missing or wrong."
    return [{"code": "not-english", "detail": detail}]


def _is_non_english(words: list[str]) -> bool:
    english_count = sum(word.lower() in _ENGLISH_STOP_WORDS for word in words)
    if english_count * 6 > len(words):
        return False
    if sum(len(word) for word in words if word[0] > _LAST_LATIN_LETTER) * 2 > sum(map(len, words)):
        return True
    # Names do not indicate the language, so only lowercase words count.
    lowercase_words = {word for word in words if word.islower()}
    # Name particles, as in "Oscar de la Renta", count only if other foreign stop words occur too.
    foreign_count = (
        len(lowercase_words & _FOREIGN_STOP_WORDS) if lowercase_words & _FOREIGN_STOP_WORDS - _NAME_PARTICLES else 0
    )
    return foreign_count > 2 * len(lowercase_words & _ENGLISH_STOP_WORDS) + 1 or (
        len(lowercase_words) >= 20 and english_count * 25 < len(words)
    )
