"""Generates a synthetic catalogue of companies and products, and texts that mention them and similar names."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from string import ascii_lowercase

from qa4ie_linker.normalization import fold_text, get_initials, normalize_name
from qa4ie_linker.training.examples import Example, misspell_name
from qa4ie_linker.types import DocumentEntity, Entry
from qa4ie_linker.vocabulary import load_vocabulary

# fmt: off
_SYLLABLES = (
    "al", "ar", "bel", "bor", "bra", "cal", "cor", "cre", "dal", "dex", "dra", "el", "en", "fal", "fen", "gal", "gor",
    "hal", "hel", "ion", "ix", "jor", "kal", "kes", "lan", "lex", "lum", "mar", "mel", "mon", "nex", "nor", "nov",
    "ol", "on", "or", "pal", "pex", "quil", "ra", "ren", "ri", "ros", "sa", "sel", "sol", "sty", "ta", "tek", "tor",
    "tra", "ul", "um", "va", "vel", "ver", "vik", "wen", "yx", "za", "zen", "zö", "né",
)
_INDUSTRIES = (
    "Logistics", "Systems", "Foods", "Energy", "Capital", "Robotics", "Textiles", "Marine", "Analytics", "Steel",
    "Media", "Pharma", "Labs", "Holdings", "Partners", "Insurance", "Motors", "Mining", "Software", "Optics", "Bank",
    "Manufacturing", "International", "Brothers", "& Sons", "Services", "Industries", "Technologies", "Group",
    "Medical Devices", "Freight Services", "Water Systems", "Oil & Gas", "Building Supplies", "Precision Tools",
)
_LEGAL_FORMS = (
    ("Inc.", "Inc", "Incorporated"), ("Ltd", "Ltd.", "Limited"), ("Corp.", "Corporation"), ("LLC", "L.L.C."),
    ("GmbH",), ("AG",), ("S.A.", "SA"), ("plc", "PLC"), ("B.V.", "BV"), ("Co.", "Company"), ("Pty Ltd",), ("",), ("",),
)
_PRODUCT_TYPES = ("Pump", "Router", "Sensor", "Drill", "Valve", "Scanner", "Cloud", "Suite", "Battery", "Camera",
                  "Filter")
_EDITIONS = ("", "", "", "", "Pro", "Max", "Mini", "Plus", "Lite", "II", "S")
_SHORT_FORMS = {"International": "Intl", "Brothers": "Bros.", "Manufacturing": "Mfg.", "&": "and"}
_TEMPLATES = {
    "ORG": (
        "We signed a supply contract with {} last spring.", "{} reported higher sales for the quarter.",
        "The invoice from {} is still unpaid.", "Analysts expect {} to open a second plant.",
        "A spokeswoman for {} declined to comment.", "She joined {} as head of purchasing.",
    ),
    "MISC": (
        "The customer ordered forty units of the {} in March.", "Our engineers replaced the {} after it failed.",
        "Sales of the {} doubled last year.", "The {} ships with a two-year warranty.",
    ),
}
# fmt: on


@dataclass(frozen=True)
class _Item:
    type: str
    brand: str
    descriptor: str  # a company's industry, or a product's code
    suffix: str  # a company's legal form, or a product's edition

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.brand, self.descriptor, self.suffix)))


class SyntheticCatalogue:
    def __init__(self, size: int, seed: int) -> None:
        self._rng = random.Random(seed)
        vocabulary = load_vocabulary()
        self._surnames = [name for name in vocabulary.surname_counts if len(name) > 3]
        self._nouns = [word for word in vocabulary.lowercase_fraction if 3 < len(word) < 9]
        self._items: dict[str, _Item] = {}  # by name, without the legal form
        items: list[_Item] = []
        while len(items) < size:
            # Real catalogues contain similar names: a group's subsidiaries, a manufacturer's product line.
            item = (
                self._generate_variant(self._rng.choice(items))
                if items and self._rng.random() < 0.3
                else self._generate_item()
            )
            if self._items.setdefault(_get_item_key(item), item) is item:
                items.append(item)
        self._ids = {item: f"{number:06}" for number, item in enumerate(items)}

    def build_entries(self, *, typed: bool = False) -> list[Entry]:
        return [Entry(id_, item.name, type=item.type if typed else None) for item, id_ in self._ids.items()]

    def generate_examples(self, count: int, *, wrong_type_rate: float = 0.0) -> Iterator[Example]:
        """Yield texts about four items each, a third of them unlisted. Each mention is a separate entity."""
        rng, listed = self._rng, list(self._ids)
        for _ in range(count):
            text = ""
            entities: list[DocumentEntity] = []
            ids: dict[int, str | None] = {}
            for item in rng.sample(listed, 4):
                item = self._generate_unlisted_item(item) if rng.random() < 1 / 3 else item
                entity_type = rng.choice(("PER", "ORG", "LOC", "MISC")) if rng.random() < wrong_type_rate else item.type
                for name in self._generate_mentions(item):
                    before, after = rng.choice(_TEMPLATES[item.type]).split("{}")
                    start = len(text) + len(before)
                    text += f"{before}{name}{after} "
                    ids[len(entities)] = self._ids.get(item)
                    entities.append(DocumentEntity(entity_type, (name,), ((start, start + len(name)),)))
            yield Example(text, entities, (), ids, "generated")

    def _generate_brand(self) -> str:
        rng = self._rng
        invented = "".join(rng.choices(_SYLLABLES, k=rng.choice((2, 3, 3))))
        others = (rng.choice(self._surnames), rng.choice(self._nouns), " ".join(rng.choices(self._nouns, k=2)))
        return rng.choice((invented, invented, invented, *others)).title()

    @staticmethod
    def _is_common_word(name: str) -> bool:
        return name.lower() in load_vocabulary().lowercase_fraction or name.lower() in load_vocabulary().surname_counts

    def _generate_code(self) -> str:
        rng = self._rng
        letters = "".join(rng.choices(ascii_lowercase, k=rng.randint(1, 3))).upper()
        return f"{letters}{rng.choice(('-', '-', '', ' '))}{rng.randrange(10, 10 ** rng.randint(2, 4))}"

    def _generate_item(self) -> _Item:
        rng = self._rng
        if rng.random() < 0.6:
            industry = rng.choice(_INDUSTRIES) if rng.random() < 0.85 else ""
            return _Item("ORG", self._generate_brand(), industry, rng.choice(_LEGAL_FORMS)[0])
        model = f"{rng.choice(_PRODUCT_TYPES)} {rng.randrange(1, 900)}"
        descriptor = rng.choice(
            (self._generate_code(), self._generate_code(), self._generate_code(), model, rng.choice(_PRODUCT_TYPES), "")
        )
        bare_code = descriptor[:1].isupper() and descriptor == descriptor.upper() and rng.random() < 0.4
        return _Item("MISC", "" if bare_code else self._generate_brand(), descriptor, rng.choice(_EDITIONS))

    def _generate_variant(self, item: _Item) -> _Item:
        rng = self._rng
        if item.type == "ORG":
            return replace(item, descriptor=rng.choice(_INDUSTRIES))
        if rng.random() < 0.35:
            return replace(item, suffix=rng.choice(_EDITIONS))
        digits = [match.start() for match in re.finditer(r"\d", item.descriptor)]
        if not digits or rng.random() < 0.2:
            return replace(item, descriptor=self._generate_code())
        index = rng.choice(digits)
        return replace(
            item,
            descriptor=f"{item.descriptor[:index]}{rng.randrange(10)}{item.descriptor[index + rng.randint(0, 1) :]}",
        )

    def _generate_unlisted_item(self, item: _Item) -> _Item:
        rng = self._rng
        while True:
            sample = rng.random()
            if sample < 0.2:  # a coincidentally matching word or acronym
                letters = get_initials(normalize_name(item.name)).upper()
                other = _Item(item.type, item.brand if self._is_common_word(item.brand) else letters, "", "")
            elif sample < 0.6:
                other = self._generate_variant(item)
            elif sample < 0.72 and len(item.brand) > 1:
                index = rng.randrange(1, len(item.brand))
                other = replace(item, brand=item.brand[:index] + rng.choice("aeiounr") + item.brand[index + 1 :])
            elif sample < 0.8:
                other = replace(item, brand=self._generate_brand())
            elif sample < 0.9 and item.type == "ORG":
                other = replace(
                    item, descriptor=f"{item.descriptor} {rng.choice(('Europe', 'Asia', 'Finance', 'Trust'))}".strip()
                )
            else:
                other = self._generate_item()
            if _get_item_key(other) and _get_item_key(other) not in self._items:
                return other

    def _generate_mentions(self, item: _Item) -> list[str]:
        """Return the first mention and, with probability 0.3, a shorter second one."""
        rng = self._rng
        if item.type == "ORG":
            spellings = next(forms for forms in _LEGAL_FORMS if forms[0] == item.suffix) if item.suffix else ("Ltd",)
            mentioned = replace(item, suffix=rng.choice((item.suffix, item.suffix, "", "", rng.choice(spellings))))
            letters = get_initials(normalize_name(item.name)).upper()
            short = letters if len(letters) > 2 and rng.random() < 0.5 else item.brand
        else:
            code = re.sub(r"(?<=[A-Z])[- ]?(?=\d)", rng.choice(("-", "", " ")), item.descriptor)
            mentioned = replace(item, descriptor=rng.choice((item.descriptor, code)))
            short = replace(mentioned, brand="").name if re.search(r"\d", item.descriptor) else mentioned.name
        first, sample = mentioned.name, rng.random()
        if sample < 0.07 and len(item.brand) > 4:
            first = replace(mentioned, brand=misspell_name(item.brand, rng)).name
        elif sample < 0.15:
            first = rng.choice((first.upper(), first.lower(), fold_text(first).title()))
        elif sample < 0.3:
            first = " ".join(_SHORT_FORMS.get(word, word) for word in first.split())
        elif sample < 0.35 and not (short.isalpha() and short.isupper()) and not self._is_common_word(short):
            # A first mention is never an undefined acronym or a brand that is a common word.
            first = short
        return [first, short] if rng.random() < 0.3 else [first]


def generate_term_examples(seed: int, count: int = 300) -> tuple[list[Entry], Iterator[Example]]:
    """Return a catalogue of common-noun terms, and a text about each that names it or a longer, unlisted term."""
    rng = random.Random(seed)
    words = [word for word in load_vocabulary().lowercase_fraction if len(word) > 4]
    terms = sorted({" ".join(rng.sample(words, rng.choice((1, 2, 2, 3)))) for _ in range(count)})
    entries = [Entry(term, rng.choice((term, term, term.capitalize()))) for term in terms]

    def generate_examples() -> Iterator[Example]:
        for term in terms:
            is_listed = rng.random() < 0.75
            name = term if is_listed else f"{rng.choice(words)} {term}"
            name = rng.choice((name, name, name.capitalize()))
            before, after = rng.choice(_TEMPLATES["MISC"] + _TEMPLATES["ORG"]).split("{}")
            entity = DocumentEntity("MISC", (name,), ((len(before), len(before) + len(name)),))
            yield Example(before + name + after, [entity], (), {0: term if is_listed else None}, "generated terms")

    return entries, generate_examples()


def _get_item_key(item: _Item) -> str:
    return "".join(normalize_name(item.name))
