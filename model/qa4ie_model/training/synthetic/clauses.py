"""Inflects a predicate into the grammatical form that a sentence template requires."""

import re

from qa4ie_model.training.synthetic.alternatives import SLOT
from qa4ie_model.training.synthetic.template_parser import parse_slot
from qa4ie_model.training.synthetic.verbs import Agreement, VerbPhrase, load_verb_forms

_WHOLE_CLAUSES = frozenset({"clause", "negclause", "question"})

_PRESENT_ONLY = re.compile(r"\b(now|currently|current|today|since|still|former|formerly|longer|days|ex-|remains)\b")
_SINGULAR = re.compile(r"\{S|\b(a|an|the|one)\b[^{]*\b(of|at|in|for|to|with|behind)\b|\{\w+\}[ '-]\w")
_FINAL_SLOT = re.compile(r"(.*? )((?:in|at|by|to|for|from|on|of|after|with) )?\{([a-z]+)\+?\}")
# What may stand between commas after a name: "a chemist", "born in Lyon", "chief executive of Quillon".
_APPOSITIVE = re.compile(r"(a|an|the|one|born|chief|CEO|head|president|known|[a-z-]+ed)\b")
_SECOND_VERB = re.compile(r"\b(?:and|but|which|where) (?:later |now |never |\{S\.he\} (?:still )?)?([\w-]+)")
# Negating "the eldest son" or "a leading maker" disputes the modifier but not the fact.
_GRADED = re.compile(
    r"\b(eldest|oldest|youngest|older|younger|elder|twin|little|big|only|first|second|third|debut|latest|solo|sole"
    r"|wholly|all the|majority|controlling|privately|leading|leader|major|small|global|largest|family-run"
    r"|best|known|well-known|respected|successful|freelance|self-taught|young|gifted|fine|keen|proud|prominent|lifelong"
    r"|longtime|card-carrying|life member|naturali[sz]ed|honours|laude|top|promoted|re-elected|captain\w*|senior|lead"
    r"|peacefully|suddenly|unexpectedly|sleep|quietly|alone|home in|at home|illness [io]n|early|late|prematurely"
    r"|since|non-executive|independent|biological|main|rural|somewhere|north|south|east|west|heart of|left|right"
    r"|fastest-growing|live album)\b"
)


def inflect_predicate(predicate: str, form: str, *, agreement: Agreement, historic: bool, plural: bool) -> str | None:
    """Return template text for `predicate` in the grammatical form `form`, or None if that is ungrammatical."""
    subject, _, text = predicate.rpartition(" :: ")
    if subject and (form not in _WHOLE_CLAUSES or plural):
        return None
    phrase = original = VerbPhrase.parse(text, "it" if subject else agreement)
    if historic:
        if phrase.is_perfect or _PRESENT_ONLY.search(predicate):
            return None
        phrase = phrase.to_past_tense()
    if plural and _SINGULAR.search(phrase.rest):
        return None
    # Only the first verb is inflected, so a second must already agree with it.
    if second := next((word for word in _SECOND_VERB.findall(text) if word in load_verb_forms()), None):
        is_third_person = second == load_verb_forms()[second].present or second == "was"
        if form not in ("clause", "vp") or (is_third_person and (agreement != "it" or phrase != original)):
            return None
    if form == "contrast":
        return _build_contrast(phrase)
    if form == "bare":
        return phrase.rest if phrase.is_copula and _APPOSITIVE.match(phrase.rest) else None
    subject = subject or "{S.ref}"
    return {
        "clause": f"{subject} {phrase.finite}",
        "negclause": f"{subject} {phrase.negative_form}",
        "question": f"{phrase.auxiliary} {subject} {phrase.after_auxiliary}",
        "vp": phrase.finite,
        "past": phrase.to_past_tense().finite,
        "not": phrase.negative_form,
        "never": phrase.never_form,
        "base": phrase.base,
        "inf": phrase.infinitive,
        "ing": phrase.gerund,
        "doing": f"{phrase.verb.gerund} {phrase.rest}",
        "done": phrase.participle,
        "also": phrase.insert_adverb("also"),
        "reportedly": phrase.insert_adverb("[allegedly|supposedly|purportedly|possibly|reportedly|perhaps]"),
    }[form]


def is_deniable(predicate: str) -> bool:
    """Return whether negation cancels the whole fact. "Did not found it in 1990" does not negate the founding."""
    return _count_answers(predicate) <= 1 and not _GRADED.search(predicate)


def _count_answers(predicate: str) -> int:
    return len({parse_slot(slot).name for slot in SLOT.findall(predicate)} - {"S"})


def _build_contrast(phrase: VerbPhrase) -> str | None:
    """Add a false answer beside the true one. The slot numbered 9 is in no fact."""
    match = _FINAL_SLOT.fullmatch(phrase.finite)
    if match is None or _count_answers(phrase.rest) != 1:
        return None
    start, preposition, true_slot, false_slot = match[1], match[2] or "", f"{{{match[3]}}}", f"{{{match[3]}9}}"
    options = [f"{preposition}{true_slot}[, not| and not| rather than|, and not] [{preposition}|]{false_slot},"]
    if preposition not in ("", "of "):
        options.append(f"not {preposition}{false_slot} but {preposition}{true_slot}")
    return f"{start}[{'|'.join(options)}]"
