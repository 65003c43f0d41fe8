"""Country names and demonyms, for resolving "Dutch" and for expanding "the Senate" to "Senate of Canada"."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from qa4ie_linker.normalization import Words, tokenize_name

_COUNTRIES_FILE = Path(__file__).parents[1] / "tables" / "countries.tsv"
_MAX_NAME_WORDS = 3


@dataclass(frozen=True, slots=True, eq=False)
class Country:
    id: str
    names: tuple[Words, ...]
    demonyms: tuple[Words, ...]
    regions: tuple[Words, ...]  # those that descriptions give without the country

    def qualify_name(self, name: Words) -> Iterator[Words]:
        """Yield the forms that the name of this country's institution `name` may have in a knowledge base."""
        country = self.names[0]
        yield from (country + name, self.demonyms[0] + name, (*name, "of", *country), (*name, "of", "the", *country))
        yield from (name + form for form in self.names[:2])  # "Labour Party (UK)"


def find_country_by_demonym(name: Words) -> Country | None:
    """Return the country that `name` is a demonym of, in the singular or plural."""
    for form in (name, (*name[:-1], name[-1].removesuffix("s"))):
        if (country := _index_countries().get("".join(form))) and form in country.demonyms:
            return country
    return None


def split_country_prefix(name: Words) -> tuple[Country | None, Words]:
    """Split "US Senate" into the country and ("senate",). The remainder is empty if `name` is only a country."""
    for length in range(min(len(name), _MAX_NAME_WORDS), 0, -1):
        if country := _index_countries().get("".join(name[:length])):
            return country, name[length:]
    return None, name


@lru_cache(maxsize=16384)
def find_countries(phrase: str) -> frozenset[Country]:
    """Return the countries that a name or a description mentions, directly or by a region."""
    words, countries, start = tokenize_name(phrase), set(), 0
    while start < len(words):
        length = 1
        for form, country in _index_forms_by_first_word().get(words[start], ()):
            if words[start : start + len(form)] == form:
                countries.add(country)
                length = len(form)
                break
        start += length
    return frozenset(countries)


@cache
def load_countries() -> list[Country]:
    return [
        Country(row["id"], *(_parse_names(row[column]) for column in ("names", "demonyms", "regions")))
        for row in csv.DictReader(_COUNTRIES_FILE.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    ]


def _parse_names(cell: str) -> tuple[Words, ...]:
    return tuple(tokenize_name(name) for name in cell.split("|") if name)


@cache
def _index_forms_by_first_word() -> dict[str, list[tuple[Words, Country]]]:
    """Index all forms, longest first. A region wins over a country of its name, so England is in the UK."""
    countries = {form: country for country in load_countries() for form in (*country.names, *country.demonyms)}
    countries |= {form: country for country in load_countries() for form in country.regions}
    index = defaultdict(list)
    for form in sorted(countries, key=len, reverse=True):
        index[form[0]].append((form, countries[form]))
    return index


@cache
def _index_countries() -> dict[str, Country]:
    return {"".join(form): country for country in load_countries() for form in (*country.names, *country.demonyms)}
