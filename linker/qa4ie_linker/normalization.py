"""Name normalization: tokenizes names and removes case, accents, punctuation and legal forms."""

import re
import unicodedata

Words = tuple[str, ...]

# Letters and digits form separate tokens, so "XR200" equals "XR-200". "C++" and "S9+" keep their signs.
WORD = re.compile(r"[^\W\d_]+[+#]*|\d+(?:\.\d+)*\+?")
FUNCTION_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "de", "der", "du", "for", "in", "la", "of", "on", "the", "to"}
)

_ACCENT = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
# These letters have no Unicode decomposition into a base letter and a combining mark.
_ASCII_EQUIVALENTS = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("’‘ʼʻ", "'")
)
_TRADEMARK_SIGNS = str.maketrans("", "", "™®©℠")
_ABBREVIATIONS = {
    "assn": "association", "bros": "brothers", "dept": "department", "intl": "international", "mfg": "manufacturing",
    "mt": "mount", "natl": "national", "st": "saint", "svcs": "services", "univ": "university",
}  # fmt: skip
_STEM = re.compile(r"\b(\w{3,5})\w*")

# Maps each spelling of a legal form to its canonical spelling.
_LEGAL_FORMS = {
    spelling: spellings.split()[0]
    for spellings in (
        "inc incorporated", "corp corporation", "ltd limited", "co company", "llc", "llp", "lp", "plc", "pty", "pte",
        "pvt", "gmbh", "mbh", "ag", "kg", "kgaa", "se", "sa", "sas", "sarl", "spa", "srl", "sl", "nv", "bv", "ab", "as",
        "asa", "aps", "oy", "oyj", "kk", "ltda", "bhd", "sdn",
    )
    for spelling in spellings.split()
}  # fmt: skip


def fold_text(text: str) -> str:
    """Return `text` in lowercase, without accents and trademark signs."""
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_TRADEMARK_SIGNS)).casefold()).translate(
        _ASCII_EQUIVALENTS
    )


def tokenize_name(name: str) -> Words:
    """Return the folded tokens of `name`, with abbreviations expanded and no leading "the"."""
    tokens = WORD.findall(fold_text(name).replace("'", "").replace("&", " and "))
    if len(tokens) < 2:
        return tuple(tokens)
    return tuple([_ABBREVIATIONS.get(word, word) for word in tokens])[tokens[0] == "the" :]


def split_legal_form(name: Words) -> tuple[Words, str]:
    """Split off the legal form: "Acme Pty. Limited" gives ("acme",) and "ptyltd"."""
    form = ""
    while len(name) > 1 and (name[-1] in _LEGAL_FORMS or len(name[-1]) == 1):
        length = 1
        while length < len(name) - 1 and len(name[-length]) == len(name[-length - 1]) == 1:  # "S.p.A."
            length += 1
        suffix = _LEGAL_FORMS.get("".join(name[-length:]))
        if suffix is None or (len(suffix) == 2 and name[-length - 1].isdigit()):  # "XR-200 SE" is another product
            break
        name, form = name[:-length], suffix + form
        if len(name) > 1 and name[-1] == "and":
            name = name[:-1]
    return name, form


def normalize_name(name: str) -> Words:
    """Return the folded tokens of `name` without its legal form."""
    return split_legal_form(tokenize_name(name))[0]


def get_initials(name: Words) -> str:
    return "".join([word[0] for word in name if word not in FUNCTION_WORDS])


def extract_stems(text: str) -> set[str]:
    """Return the first five letters of each word, so that "Chile" matches "Chilean"."""
    return set(_STEM.findall(fold_text(text)))
