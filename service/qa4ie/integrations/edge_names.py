"""Translates the edge names of a property graph schema, such as WORKS_AT, to relations."""

import re

# Customary edge names for built-in relations. A leading "~" means that the edge points from object to subject.
_RELATION_IDS = {
    name: relation_ids.split()
    for relation_ids, names in {
        "P108": "works at, works for, worked at, worked for, employed by, employee of",
        "~P108": "employs, has employee",
        "P19 P569": "born in",
        "P19": "birthplace",
        "P569": "born on, birth date",
        "P20 P570": "died in",
        "P570": "died on",
        "P551": "lives in, lived in, resides in",
        "P27": "nationality, citizen of",
        "P26": "married to, married, spouse of",
        "P3373": "sibling of",
        "P40": "parent of, has child",
        "~P40": "child of",
        "P69": "studied at, graduated from, attended, alumnus of",
        "P166": "won, awarded, received award, won award",
        "P112": "founder",
        "~P112": "founded, founder of, co founded",
        "P571 P740": "founded in",
        "P169": "ceo, has ceo",
        "~P169": "ceo of",
        "~P169 ~P488 ~P35 ~P6": "leads, leader of, head of",
        "~P3320": "board member of",
        "P159": "headquartered in, based in",
        "P131 P17 P159 P276": "located in",
        "P749": "subsidiary of",
        "P1830 P355": "owns",
        "P463 P102 P54": "member of",
        "P54": "plays for",
        "P50": "written by",
        "~P50": "wrote, authored, author of",
        "P57": "directed by",
        "~P57": "directed",
        "~P161": "acted in, starred in",
        "P178": "developed by",
        "~P178": "developed, develops",
        "P176": "manufactured by",
        "~P176": "manufactures",
        "qa4ie:acquired": "acquires, bought",
        "~qa4ie:acquired": "acquired by",
        "qa4ie:invested_in": "invests in, investor in",
        "qa4ie:supplies": "supplier of, supplies to",
        "~qa4ie:supplies": "customer of, buys from",
        "qa4ie:partnered_with": "partners with, partner of",
        "qa4ie:competes_with": "competitor, competitor of",
    }.items()
    for name in names.split(", ")
}
_PREPOSITIONS = frozenset({"about", "against", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with"})


def normalize_name(name: str) -> str:
    """Return a name such as `WORKS_AT` or `worksAt` as lower-case words."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def find_customary_relations(name: str) -> list[tuple[str, bool]]:
    """Return the ids of the relations that the edge `name` customarily means, and whether each is reversed."""
    words = normalize_name(name).removeprefix("is ").removeprefix("was ")
    return [(id_.removeprefix("~"), id_.startswith("~")) for id_ in _RELATION_IDS.get(words, ())]


def build_question(name: str, target_type: str | None) -> str:
    """Return a question about `{subject}` for the edge `name`, whose targets have `target_type` if it is known."""
    words = normalize_name(name).split()
    wh_phrase = f"which {normalize_name(target_type)}" if target_type else "whom or what"
    is_verb = words[0].endswith(("s", "ed")) and not words[0].endswith("ss")
    if words[-1] in _PREPOSITIONS:
        is_active = is_verb and words[-1] not in ("by", "of")
        auxiliary = "" if is_active or words[0] in ("is", "was") else "is "
        return f"{{subject}} {auxiliary}{' '.join(words)} {wh_phrase}?"
    if is_verb and not (words[0] == "has" and len(words) > 1):
        return f"{{subject}} {' '.join(words)} {wh_phrase}?"
    return f"Who or what is the {' '.join(words).removeprefix('has ')} of {{subject}}?"
