"""Dictionary matching of catalogue names for step 1, such as product codes and terms that the tagger misses."""

import re
from collections.abc import Iterator, Sequence

from qa4ie_linker.index import keys
from qa4ie_linker.index.index import Hit, Index
from qa4ie_linker.normalization import FUNCTION_WORDS, Words, split_legal_form, tokenize_name
from qa4ie_linker.types import NameMatch
from qa4ie_linker.vocabulary import MAX_RARITY, load_vocabulary

_MAX_NAME_TOKENS = 8
_MIN_TERM_RARITY = 0.7
# A code is one token, so that "XR-200" is not found inside "XR-200B" or "XR-200/4". "XR-200-based" is two.
_TOKEN = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f]|[_./&'’‐‑–-](?!s\b|(?<=\d.)[a-z]{4,}\b)(?=[^\W_]))*[+#]*|&")
# A full stop after a long word ends the sentence. After a short one it may mark an abbreviation, as in "Bros. Ltd".
_GAP_IN_NAME = re.compile(r"(?:(?<!\w{5})\.)?,?[™®]?\s{1,2}")
_NEXT_WORD = re.compile(r" (\w+)")
_POSSESSIVE = re.compile(r"['’]s\b")

Span = tuple[int, int]


def find_names(text: str, catalogues: Sequence[Index]) -> list[NameMatch]:
    tokens = [match.span() for match in _TOKEN.finditer(text)]
    unique_tokens = {text[start:end] for start, end in tokens} - FUNCTION_WORDS
    first_token_keys = {token: keys.FIRST_TOKEN + name[0] for token in unique_tokens if (name := tokenize_name(token))}
    indexed_keys = {key for index in catalogues for key in index.look_up(set(first_token_keys.values()))}
    phrases = [
        (start, end, *split_legal_form(tokenize_name(text[start:end])))
        for token_index, (start, first_end) in enumerate(tokens)
        if first_token_keys.get(text[start:first_end]) in indexed_keys
        for end in _generate_end_offsets(text, tokens[token_index : token_index + _MAX_NAME_TOKENS])
    ]
    results = [index.look_up({keys.build_full_key(name) for _, _, name, _ in phrases}) for index in catalogues]

    names: list[NameMatch] = []
    for start, end, name, legal_form in sorted(phrases, key=lambda phrase: (phrase[0], -phrase[1])):
        surface_form = text[start:end]
        hits = [hit for hits_by_key in results for hit in hits_by_key.get(keys.build_full_key(name), ())]
        if not hits or (names and start < names[-1].end):
            continue
        if terms := [hit for hit in hits if not legal_form and _is_term(surface_form, name, hit)]:
            names.append(NameMatch(start, end, terms[0].type or "MISC", _get_shared_custom_type(terms)))
        elif _is_proper_name(surface_form, name, legal_form, hits):
            default_type = "ORG" if legal_form else "MISC" if any(map(str.isdigit, surface_form)) else None
            names.append(NameMatch(start, end, hits[0].type or default_type, _get_shared_custom_type(hits)))
    starts = {name.start for name in names}
    return [
        name
        for name in names
        if name.end + 1 in starts or text[name.start].islower() or not _is_name_prefix(text, name.end)
    ]


def _get_shared_custom_type(hits: list[Hit]) -> str | None:
    return hits[0].custom_type if len({hit.custom_type for hit in hits}) == 1 else None


def _generate_end_offsets(text: str, tokens: list[Span]) -> Iterator[int]:
    """Yield the possible end offsets of a name that starts at the first token."""
    for index, (start, end) in enumerate(tokens):
        token = text[start:end]
        if index and not _GAP_IN_NAME.fullmatch(text, tokens[index - 1][1], start):
            if not _POSSESSIVE.fullmatch(text, start - 1, end):
                return
        elif index and token in ("as", "se", "spa", "company", "co", "limited", "incorporated", "corporation"):
            return  # in lowercase these are common words, not legal forms
        yield end


def _is_term(surface_form: str, name: Words, hit: Hit) -> bool:
    """Return whether `surface_form` is the common noun that `hit` lists, such as "atrial fibrillation"."""
    content_words = [word for word in name if word.isalpha() and len(word) > 2 and word not in FUNCTION_WORDS]
    if not content_words or tokenize_name(hit.name) != name or not _is_term_case(surface_form):
        return False
    if hit.name.islower() or (" " in hit.name and _is_term_case(hit.name)):
        return True
    # Tables often capitalize terms ("Aspirin"). A frequent word ("Spring") is more likely a brand.
    rarity = load_vocabulary().rarity
    return (
        hit.custom_type is not None
        and hit.type is None
        and not hit.name.isupper()
        and any(rarity.get(word[:5], MAX_RARITY) >= _MIN_TERM_RARITY for word in content_words)
    )


def _is_term_case(name: str) -> bool:
    """Return whether `name` is cased as a common noun, possibly at the start of a sentence."""
    first, *others = name.split()
    lowercase_words = [word for word in others if word.islower() and word not in FUNCTION_WORDS]
    return first.islower() or bool(lowercase_words) or (not others and first.istitle() and first.isalpha())


def _is_proper_name(surface_form: str, name: Words, legal_form: str, hits: list[Hit]) -> bool:
    alphabetic_words = [word for word in name if not word[0].isdigit()]
    common_words = load_vocabulary().lowercase_fraction
    if not alphabetic_words or len(surface_form) < 3:
        return False
    is_code = len(alphabetic_words) < len(name)
    if any(len(word) > 2 and word not in common_words for word in alphabetic_words):
        return is_code or len(name) > 1 or not surface_form.islower() or any(hit.name == surface_form for hit in hits)
    if len(name) == 1 and not legal_form:
        return False  # "Spring" and "Target" need context, so they are left to the tagger
    if is_code:
        return surface_form.isupper() or not (
            name[0] in FUNCTION_WORDS or (surface_form.islower() and " " in surface_form)
        )
    return (
        all(not word.islower() or word in FUNCTION_WORDS for word in surface_form.split()) and surface_form[0].isupper()
    )


def _is_name_prefix(text: str, end: int) -> bool:
    """Return whether the name that ends at `end` is a prefix of another, as "XR-200" is of "XR-200 Pro"."""
    following = _NEXT_WORD.match(text, end)
    return bool(following and following[1].istitle() and following[1].lower() not in (*FUNCTION_WORDS, "i"))
