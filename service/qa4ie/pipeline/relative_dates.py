"""Resolves dates that are relative to a document's date: "yesterday", "last year", "Thursday", "March 3"."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from qa4ie.schemas.dates import normalize_iso_date
from qa4ie_model.entities import Span

_WEEKDAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_COUNTS = {"a": 1} | {
    word: count
    for count, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)  # noqa: SIM905
}
_DAY_OFFSETS = {
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
    **{"yesterday": -1, "last night": -1, "tomorrow": 1, "day before yesterday": -2, "day after tomorrow": 2},
}
_OFFSETS = {"last": -1, "this": 0, "next": 1}

WEEKDAY_PATTERN = "|".join(name.title() for name in _WEEKDAYS)
RELATIVE_PATTERN = "|".join(
    (
        rf"(?:(?i:last|next|this)\s+)?(?:{WEEKDAY_PATTERN})",
        f"(?i:{'|'.join(_DAY_OFFSETS)})".replace(" ", r"\s+"),
        r"(?i:(?:last|this|next)\s+(?:week|month|year))",
        rf"(?i:(?:\d{{1,3}}|{'|'.join(_COUNTS)})\s+(?:day|week|month|year)s?\s+ago)",
    )
)

_CONTEXT_CHARACTERS = 300
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})[.!?][\"'”’)]*\s+(?=[A-Z\"'“])|\n\s*\n")
_FUTURE = (
    r"(?:will|shall|won['’]t|would|could|(?:due|set|scheduled|expected|slated|going|plans?|expects?|intends?)\s+to"
    r"|(?:is|are)\s+(?:being\s+)?(?:\w+ed\s+)?to|(?:scheduled|planned|slated|set)\s+for"
    r"|begins|starts|opens|closes|ends|expires|resumes|takes\s+(?:place|effect|over))\b"
)
_PAST = r"(?:said|told|announced|reported|confirmed|was|were|had|since)\b"
_PRECEDING_TENSE = re.compile(rf"\b(?:(?P<future>{_FUTURE})|{_PAST})")
_FOLLOWING_TENSE = re.compile(rf"\b(?:(?P<future>{_FUTURE})|{_PAST}|[a-z]{{3,}}ed\b)")
# These make a date recurring, approximate, part of a name, or relative to another event.
_OTHER_REFERENCE_BEFORE = re.compile(
    r"\b(?:(?i:every|each|that|following|previous|preceding|same|the (?:first|second|third)"
    r"|than|over|almost|nearly|twenty|thirty|forty|fifty|hundred|half)|Black|Bloody|Good|Easter|Palm|Ash|Super|Cyber|USA)[\s-]+$"
)
_OTHER_REFERENCE_AFTER = re.compile(
    r"\s?,?\s+(?:of\s+)?(?:that|each|every|the\s+(?:same|following|next|previous))\s+(?:year|month|week)\b"
    r"|\s?,?\s+\d{3,4}\b(?!\s?(?:GMT|UTC))"
)
# A year that dates the narrative: "In 1867, ..." or "on 5 January 1867", but not "founded in 1999".
_NARRATIVE_YEAR = re.compile(
    r"(?:\b(?:In|During)\s+(?:\w+\s+)?|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z.]*\s+(?:\d\d?,?\s+)?)"
    r"(\d{4})\b"
)


@dataclass(frozen=True, slots=True)
class DateContext:
    """The expression at `span` of `text`, in a document whose ISO 8601 date is `document_date`.

    Its methods return an ISO 8601 date, or None if `document_date` is too imprecise or is not the reference.
    """

    text: str
    span: Span
    document_date: str

    def resolve_phrase(self, phrase: str) -> str | None:
        """Resolve a match of `RELATIVE_PATTERN`."""
        words = phrase.lower().split()
        if self._has_other_reference(words[0]):
            return None
        if (offset := _DAY_OFFSETS.get(" ".join(words))) is not None:
            return self._add(offset, "day")
        if words[-1] == "ago":
            return self._add(-(_COUNTS.get(words[0]) or int(words[0])), words[1].removesuffix("s"))
        if words[-1] not in _WEEKDAYS:
            return self._add(_OFFSETS[words[0]], words[1])
        if len(self.document_date) < 10:
            return None
        days_ahead = (_WEEKDAYS.index(words[-1]) - date.fromisoformat(self.document_date).weekday()) % 7
        if words[0] in ("last", "next"):
            return self._add(days_ahead - 7 if words[0] == "last" else days_ahead or 7, "day")
        return self._check_narrative(self._add(days_ahead if self._is_future() else -(-days_ahead % 7), "day"))

    def resolve_month(self, month: int, day: int | None, modifier: str | None) -> str | None:
        """Resolve a month or a day that has no year. `modifier` is "last", "this" or "next", maybe with "year"."""
        words = (modifier or "").lower().split()
        if self._has_other_reference(words[0] if words else ""):
            return None
        year, month_day = int(self.document_date[:4]), f"{month:02}" + ("" if day is None else f"-{day:02}")
        reference = self.document_date[5 : 5 + len(month_day)]
        if words[-1:] == ["year"] or words == ["this"]:
            year += _OFFSETS[words[0]]
        elif len(reference) < len(month_day) and month_day.startswith(reference):
            return None
        elif not words and (tomorrow := self._add(1, "day")) and tomorrow[5:] == month_day:
            return self._check_narrative(tomorrow)  # in a past tense, this is a time zone's effect and not last year
        elif words:
            year += -(month_day >= reference) if words[0] == "last" else month_day <= reference
        else:
            year += month_day < reference if self._is_future() else -(month_day > reference)
        value = normalize_iso_date(f"{year:04}-{month_day}")
        return value if words else self._check_narrative(value)

    def _add(self, count: int, unit: str) -> str | None:
        """Return the day, week, month or year that is `count` units from the document's."""
        reference = self.document_date
        if unit == "year":
            return normalize_iso_date(f"{int(reference[:4]) + count:04}")
        if unit == "month" and len(reference) >= 7:
            year, month_index = divmod(int(reference[:4]) * 12 + int(reference[5:7]) - 1 + count, 12)
            return normalize_iso_date(f"{year:04}-{month_index + 1:02}")
        if len(reference) < 10:
            return None
        try:
            day = date.fromisoformat(reference) + timedelta(count * 7 if unit == "week" else count)
            if unit == "day":
                return day.isoformat()
            # A week is given as the month or year that contains it. The current one ends today unless it is future.
            first = day - timedelta(day.weekday())
            last = first + timedelta(6)
        except OverflowError:
            return None
        if count == 0:
            first, last = (day, last) if self._is_future() else (first, day)
        if first.year != last.year:
            return None
        return first.isoformat()[: 7 if first.month == last.month else 4]

    def _has_other_reference(self, first_word: str) -> bool:
        start, end = self.span
        if first_word in ("last", "next") and self.text[max(start - 4, 0) : start].lower() == "the ":
            return True  # "over the last year" is a period, and "the next year" follows another date
        prefix = _OTHER_REFERENCE_BEFORE.search(self.text, max(start - 20, 0), start)
        if prefix and prefix[0].startswith("that") and first_word not in (*_WEEKDAYS, ""):
            prefix = None  # a conjunction: "said that yesterday ..."
        return prefix is not None or _OTHER_REFERENCE_AFTER.match(self.text, end, end + 40) is not None

    def _split_preceding_sentences(self) -> list[str]:
        return _SENTENCE_END.split(self.text[max(self.span[0] - _CONTEXT_CHARACTERS, 0) : self.span[1]])

    def _is_future(self) -> bool:
        """Use the last tense marker before the expression, or the first after it if it starts the sentence."""
        preceding = self._split_preceding_sentences()[-1]
        if markers := list(_PRECEDING_TENSE.finditer(preceding)):
            return markers[-1]["future"] is not None
        if len(preceding.split()) - len(self.text[slice(*self.span)].split()) > 2:
            return False
        following = _SENTENCE_END.split(self.text[self.span[1] : self.span[1] + _CONTEXT_CHARACTERS], maxsplit=1)[0]
        marker = _FOLLOWING_TENSE.search(following)
        return marker is not None and marker["future"] is not None

    def _check_narrative(self, value: str | None) -> str | None:
        """Return None if this or the previous sentence is set in another year: "In 1867 she left. On March 3 ..."."""
        years = _NARRATIVE_YEAR.findall(" ".join(self._split_preceding_sentences()[-2:]))
        return value if value and (not years or years[-1] in (value[:4], self.document_date[:4])) else None
