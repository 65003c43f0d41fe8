"""Removes raised note marks, which would otherwise join the preceding number or name. All formats share this."""

import re

# Unicode noncharacters, which converters put around raised text.
SUPERSCRIPT_START, SUPERSCRIPT_END = "\ufdd0", "\ufdd1"

_SUPERSCRIPT_CHARACTERS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_TO_ASCII = str.maketrans(_SUPERSCRIPT_CHARACTERS, "0123456789-")
_DELETE_DELIMITERS = str.maketrans("", "", SUPERSCRIPT_START + SUPERSCRIPT_END)
_ANY_SUPERSCRIPT = re.compile(f"[{SUPERSCRIPT_START}{SUPERSCRIPT_END}{_SUPERSCRIPT_CHARACTERS}]")
_SUPERSCRIPT = re.compile(
    f"(?P<space> ?)(?:{SUPERSCRIPT_START}(?P<raised>[^{SUPERSCRIPT_START}{SUPERSCRIPT_END}]*){SUPERSCRIPT_END}"
    f"|(?P<literal>[{_SUPERSCRIPT_CHARACTERS}]+))"
)
_NOTE_MARK = re.compile(r"(?:[(\[]?(?:\d{1,3}|[a-z]|[ivx]{2,4}|[*†‡§¶])[)\]]?(?:[,;–-] ?| |(?<=[*†‡§¶)\]])|$)){1,12}")
_EXPONENT = re.compile(r"[-−–]?\d{1,3}")
_POWER_OF_TEN = re.compile(r"(?<![\d.,])10$")
_UNIT_OR_VARIABLE = re.compile(r"(?<![^\W\d])(?<![’'])(?:[kcdm]m|ft|yd|mi|mc|[a-z])$")
_FRACTION_OR_ISOTOPE = re.compile(r"[/⁄]|(?:C|H|N|O|P|U|He|Co|Cs|Pu|Sr)\b(?!\.)")


def resolve_superscripts(text: str) -> str:
    """Return `text` without note marks or superscript delimiters. Exponents and ordinal suffixes are kept."""
    if text.isascii() or not _ANY_SUPERSCRIPT.search(text):
        return text
    text = text.replace(SUPERSCRIPT_END + SUPERSCRIPT_START, "")
    return _SUPERSCRIPT.sub(_replace_superscript, text).translate(_DELETE_DELIMITERS)


def _replace_superscript(match: re.Match[str]) -> str:
    space, content = match["space"], match["literal"] or match["raised"]
    mark = content.strip().translate(_TO_ASCII)
    before = match.string[max(match.start() - 4, 0) : match.start()]
    after = match.string[match.end() : match.end() + 4]
    if not space and _EXPONENT.fullmatch(mark) and _POWER_OF_TEN.search(before):
        return f"^{mark}"
    is_exponent = not space and len(mark) == 1 and mark.isdigit() and _UNIT_OR_VARIABLE.search(before)
    if is_exponent or (mark.isalpha() and len(mark) == 1 and before[-1:] in ("n", "N") and not before[-2:-1].isalpha()):
        return space + content
    if mark.isdigit() and _FRACTION_OR_ISOTOPE.match(after):
        return (" " if before[-1:].isdigit() else space) + content
    if not _NOTE_MARK.fullmatch(mark):
        return space + content
    return " " if before and after[:1].isalnum() else ""
