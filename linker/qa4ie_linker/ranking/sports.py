"""Team names in sports reports, where "England" and "Leeds" denote teams."""

import re
from collections import Counter
from collections.abc import Iterator

from qa4ie_linker.normalization import Words

_MIN_KEYWORD_COUNT = 2
_MAX_SCANNED_CHARACTERS = 20_000
_SPORT_BY_KEYWORD = {
    keyword: sport
    for sport, keywords in {
        "football": "football soccer footballer fifa uefa striker midfielder goalkeeper goalless equaliser winger "
        "relegation scored goal penalties",
        "cricket": "cricket cricketer wicket batsman batsmen bowler overs odi t20",
        "rugby union": "rugby scrum lineout",
        "basketball": "basketball fiba",
        "ice hockey": "hockey puck",
        "handball": "handball",
    }.items()
    for keyword in keywords.split()
}
_WORD = re.compile(r"\w+")
_CLUB_SUFFIXES = ("fc", "afc", "cf", "unitedfc", "cityfc", "townfc")


def detect_sport(text: str) -> str:
    """Return the team sport that `text` is about, or "" if it has too few keywords of any."""
    counts: Counter[str] = Counter()
    for word, count in Counter(_WORD.findall(text[:_MAX_SCANNED_CHARACTERS].lower())).items():
        if sport := _SPORT_BY_KEYWORD.get(word) or _SPORT_BY_KEYWORD.get(word.removesuffix("s")):
            counts[sport] += min(count, _MIN_KEYWORD_COUNT)
    return next((sport for sport, count in counts.most_common(1) if count >= _MIN_KEYWORD_COUNT), "")


def generate_national_team_names(country: Words, sport: str) -> Iterator[Words]:
    for sport_name in ("football", "association football", "soccer") if sport == "football" else (sport,):
        for qualifier in ("national", "mens national", ""):
            yield (*country, *f"{qualifier} {sport_name} team".split())


def generate_club_names(name: Words) -> Iterator[Words]:
    yield ("fc", *name)
    yield from ((*name, suffix) for suffix in _CLUB_SUFFIXES)
