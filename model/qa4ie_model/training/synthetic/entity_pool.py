"""Creates the entities of one row, with distinct names and a plausible chronology."""

import re
from dataclasses import dataclass, field
from random import Random

from qa4ie_model.training.synthetic.names import NameSampler, load_slot_types

# Slot name -> sex, where the slot fixes it.
PEOPLE = {"person": "", "man": "male", "woman": "female"}
# These often bear the subject's surname.
RELATIVES = {"relative": "", "kinsman": "male", "kinswoman": "female", "spouse": ""}
# These are written as a word sequence: "Sofia and Mateo Quintana".
FAMILIES = {"couple": "", "family": "", "brothers": "male", "sisters": "female", "children": ""}


class RowGenerationError(Exception):
    """The row cannot be finished without repeating or contradicting itself."""


@dataclass(eq=False)
class SyntheticEntity:
    """A generated entity, with its name forms and the mentions written so far."""

    kind: str
    type: str
    name: str
    short: str
    first: str = ""
    sex: str = ""
    article: bool = False
    mentions: list[list[int]] = field(default_factory=list)
    # Relations that the row has already stated or denied about this entity.
    topics: set[str] = field(default_factory=set)


class EntityPool:
    """The entities of one row."""

    def __init__(self, names: NameSampler, rng: Random, *, historic: bool) -> None:
        self.entities: list[SyntheticEntity] = []
        self._names = names
        self._rng = rng
        self._birth_year = rng.randint(1860, 1935) if historic else rng.randint(1945, 1984)
        self._year = self._birth_year + rng.randint(22, 30)

    def create_entity(self, slot: str, subject: SyntheticEntity | None = None) -> SyntheticEntity:
        for _ in range(20):
            entity = (
                self._sample_slot_person(slot, subject) if slot in PEOPLE | RELATIVES else self._sample_non_person(slot)
            )
            if self._try_add_entity(entity):
                return entity
        raise RowGenerationError(slot)

    def create_family(self, slot: str, subject: SyntheticEntity) -> list[SyntheticEntity]:
        inherits = slot == "children" and subject.type == "PER"
        surname = subject.short if inherits else self._sample_surname()
        sexes = [FAMILIES[slot]] * self._rng.choice([2, 2, 2, 3])
        if slot == "couple":
            sexes = self._rng.sample(["male", "female"], 2)
        members = [self._sample_person(sex, surname) for sex in sexes]
        for member in members:
            member.name = f"{member.first} {surname}"
            if not self._try_add_entity(member):
                raise RowGenerationError(slot)
        return members

    def shares_surname(self, person: SyntheticEntity) -> bool:
        return any(other is not person and other.short == person.short for other in self.entities)

    def _try_add_entity(self, entity: SyntheticEntity) -> bool:
        """Add `entity` unless its name is taken, which would make the labels ambiguous. Return whether it was added."""
        for other in self.entities:
            if entity.type == other.type == "PER":
                if entity.first == other.first:
                    return False
            elif {entity.name, entity.short} & {other.name, other.short}:
                return False
        self.entities.append(entity)
        return True

    def _sample_slot_person(self, slot: str, subject: SyntheticEntity | None) -> SyntheticEntity:
        sex = (PEOPLE | RELATIVES)[slot]
        if slot in PEOPLE or subject is None or subject.type != "PER":
            return self._sample_person(sex, self._sample_surname())
        if slot == "spouse" and self._rng.random() < 0.9:
            sex = "female" if subject.sex == "male" else "male"
        shared = self._rng.random() < (0.3 if slot == "spouse" else 0.7)
        return self._sample_person(sex, subject.short if shared else self._sample_surname())

    def _sample_person(self, sex: str, surname: str) -> SyntheticEntity:
        sex = sex or self._rng.choice(["male", "female"])
        first = self._names.sample_name(sex)
        middle = self._rng.choice([f" {self._names.sample_name(sex)}", f" {self._rng.choice('ABCDEFGHJKLMRSTW')}."])
        name = f"{first}{middle if self._rng.random() < 0.1 else ''} {surname}"
        return SyntheticEntity("person", "PER", name, surname, first, sex)

    def _sample_surname(self) -> str:
        return self._names.sample_name("surname")

    def _sample_non_person(self, slot: str) -> SyntheticEntity:
        kind = load_slot_types()[slot]
        text = self._names.sample_name(slot)
        if "{Y}" in text:
            text = text.replace("{Y}", str(self._sample_next_year(slot)))
        name = re.sub("[<>]", "", text)
        short = re.search("<([^<>]*)>", text)
        return SyntheticEntity(
            slot, kind.type, name, short[1] if short else name, article=bool(re.search(kind.article, name))
        )

    def _sample_next_year(self, slot: str) -> int:
        """Return a year: births first, deaths last, and others ascending, so that "from {year} to {year2}" is valid."""
        if slot.startswith("born"):
            return self._birth_year + self._rng.randint(0, 3)
        if slot.startswith("died"):
            return self._birth_year + self._rng.randint(66, 89)
        self._year += self._rng.randint(1, 4)
        return self._year
