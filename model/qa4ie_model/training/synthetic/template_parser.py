"""Parses and validates the files in `templates/`."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from qa4ie_model.training.synthetic.alternatives import SLOT, get_first_words
from qa4ie_model.training.synthetic.entity_pool import FAMILIES, PEOPLE, RELATIVES
from qa4ie_model.training.synthetic.names import load_slot_types
from qa4ie_model.training.synthetic.pronouns import GENDERED
from qa4ie_model.training.synthetic.verbs import load_verb_forms

Fact = tuple[str, str, str]

ROLES = frozenset({"predicate", "noun", "sentence", "opening", "voiced"})
CLAUSES = frozenset({"fact", "truth", "claim", "plan", "aside"})
CLAUSE_FORMS = frozenset(
    {"clause", "negclause", "question", "vp", "not", "never", "base", "inf", "ing", "doing", "done", "bare"}
    | {"contrast", "reportedly", "also", "past", "aux"}
)
NAME_FORMS = frozenset({"", "ref", "poss", "np", "full", "first", "last", "plain", "initials", "the", *GENDERED})
# Stands for P22 or P25, by the parent's sex.
PARENT = "PARENT"

_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_SLOT_PARTS = re.compile(r"(?P<name>[A-Za-z_]+\d?)(?P<count>[*+]?)(?:\.(?P<form>\w+))?(?:@(?P<about>\w+))?")
_OPTIONS = frozenset({"kind", "weight", "facts", "uncertain", "about", "when", "voice", "traits"})
_SAME_TOPIC = {"P22": "P40", "P25": "P40", PARENT: "P40", "P749": "P127", "P35": "P6", "P1411": "P166"}


@dataclass(frozen=True)
class Slot:
    name: str
    count: str
    form: str
    about: str

    @property
    def kind(self) -> str:
        return self.name.rstrip("0123456789")


@dataclass(frozen=True)
class Template:
    text: str
    facts: tuple[Fact, ...] = ()
    uncertain: frozenset[str] = frozenset()
    deniable: bool = True
    plannable: bool = False
    held_out: bool = False

    def get_topics(self, slot: str) -> set[str]:
        """Return the relations that this template may assert or deny for the entity in `slot`."""
        return {_SAME_TOPIC.get(relation, relation) for left, relation, right in self.facts if slot in (left, right)}


@dataclass(eq=False)
class TemplateGroup:
    role: str
    subjects: list[str]
    options: dict[str, str] = field(default_factory=dict)
    templates: list[Template] = field(default_factory=list)

    def get_option_values(self, option: str) -> list[str]:
        return self.options.get(option, "").split()


@cache
def parse_slot(text: str) -> Slot:
    match = _SLOT_PARTS.fullmatch(text)
    if match is None:
        raise ValueError(f"malformed slot {{{text}}}")
    return Slot(**match.groupdict(""))


@cache
def load_groups(directory: Path = _TEMPLATE_DIRECTORY) -> tuple[TemplateGroup, ...]:
    """Load the template groups of every `.txt` file in `directory`.

    Raises:
        ValueError: A line is malformed. The message names the file and the line.
    """
    return tuple(group for path in sorted(directory.glob("*.txt")) for group in _read_groups(path))


def _read_groups(path: Path) -> Iterator[TemplateGroup]:
    groups: list[TemplateGroup] = []
    for line_number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        try:
            if line.startswith("@"):
                groups.append(_parse_header(line))
            elif line.strip() and not line.startswith("#"):
                if not groups:
                    raise ValueError("a template needs a header above it")
                groups[-1].templates.append(_parse_template(line, groups[-1]))
        except ValueError as error:
            raise ValueError(f"{path.name}:{line_number}: {error}") from None
    yield from groups


def _parse_header(line: str) -> TemplateGroup:
    head, *options = (part.strip() for part in line[1:].split("|"))
    role, *subjects = head.split()
    group = TemplateGroup(
        role, subjects, {key: value for key, _, value in (option.partition(" ") for option in options)}
    )
    unknown = ({role} - ROLES) | (set(group.options) - _OPTIONS) | (set(subjects) - {"person", *load_slot_types()})
    if unknown:
        raise ValueError(f"unknown role, subject or option: {sorted(unknown)}")
    return group


def _parse_facts(text: str) -> list[Fact]:
    facts = []
    for fact in filter(str.strip, text.split(",")):
        match = re.fullmatch(rf"(\w+) (P\d+|{PARENT}) (\w+)", fact.strip())
        if match is None:
            raise ValueError(f"expected a fact like 'S P19 city', got {fact!r}")
        facts.append((match[1], match[2], match[3]))
    return facts


def _parse_template(line: str, group: TemplateGroup) -> Template:
    line, _, uncertain = line.partition(" ?? ")
    line, _, facts = line.partition(" => ")
    text = line.lstrip("!+ ").rstrip()
    slots = _validate_template(text, group)
    line_facts, group_facts = _parse_facts(facts), _parse_facts(group.options.get("facts", ""))
    if missing := {name for left, _, right in line_facts for name in (left, right)} - slots:
        raise ValueError(f"facts name slots that the template lacks: {sorted(missing)}")
    applicable = line_facts + [fact for fact in group_facts if {fact[0], fact[2]} <= slots]
    if group_facts and not applicable:
        raise ValueError("none of the group's facts applies to this template")
    return Template(
        text,
        tuple(applicable),
        frozenset(uncertain.split() + group.get_option_values("uncertain")),
        deniable=not line.startswith("!"),
        plannable=line.startswith("+"),
        # A group's first template is never held out, so that every group is trained on.
        held_out=bool(group.templates) and zlib.crc32(text.encode()) % 9 == 0,
    )


def _validate_template(text: str, group: TemplateGroup) -> set[str]:
    """Return the names of the template's slots, or raise ValueError if it is malformed."""
    for opener, closer in ("[]", "{}", "<>"):
        if text.count(opener) != text.count(closer):
            raise ValueError(f"unbalanced {opener}{closer}")
    slots = [parse_slot(slot) for slot in SLOT.findall(text)]
    for slot in slots:
        if slot.name not in CLAUSES and slot.kind not in {
            "S",
            "peer",
            *PEOPLE,
            *RELATIVES,
            *FAMILIES,
            *load_slot_types(),
        }:
            raise ValueError(f"unknown slot {slot.name!r}")
        if slot.form not in (CLAUSE_FORMS if slot.name in CLAUSES else NAME_FORMS):
            raise ValueError(f"unknown form {slot.form!r} of {slot.name!r}")
    if group.role == "predicate" and (verbs := get_first_words(text.rpartition(" :: ")[2]) - load_verb_forms().keys()):
        raise ValueError(f"a predicate must begin with a verb from verbs.txt, got {sorted(verbs)}")
    members = (f"{slot.name}{number}" for slot in slots if slot.name in FAMILIES for number in (1, 2))
    return {"S", *members, *(slot.name for slot in slots)}
