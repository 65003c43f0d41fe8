"""Finds the date on which a web page says that it was published. Modification times are never used."""

import re
from collections.abc import Iterator

from dateutil import parser
from selectolax.lexbor import LexborHTMLParser

from qa4ie.schemas.dates import normalize_iso_date

_MAX_DATE_LENGTH = 60  # characters
_META_NAMES = [
    "article:published_time",
    "og:published_time",
    "og:article:published_time",
    "datePublished",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dcterms.issued",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "parsely-pub-date",
]
_META_SELECTOR = ", ".join(f"meta[{key}='{name}' i]" for name in _META_NAMES for key in ("name", "property"))
_ELEMENT_SELECTOR = "[itemprop~=datePublished], time[pubdate], time.published, time.dt-published"
_JSON_LD_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]*)"')
_LEADING_ISO_DATE = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)(?!\d)")
_WRITTEN_DATE = re.compile(r"(?:[A-Z][a-z]{2,8}\.? \d\d?,?|\b\d\d? [A-Z][a-z]{2,8},?) \d{4}")


def find_publication_date(tree: LexborHTMLParser) -> str | None:
    """Return the ISO 8601 date in the page's meta tags, JSON-LD or microdata, or None."""
    return next(filter(None, map(parse_publication_date, _iterate_candidates(tree))), None)


def parse_publication_date(value: str) -> str | None:
    """Return the local calendar date of a timestamp, or None if `value` is invalid or ambiguous, as 01/02/2024 is."""
    value = value.strip()[:_MAX_DATE_LENGTH]
    if match := _LEADING_ISO_DATE.match(value):
        value = "-".join(match.groups())
    elif match := _WRITTEN_DATE.search(value):
        try:
            value = parser.parse(match[0]).date().isoformat()
        except ValueError:
            return None
    # Content management systems write year 1 or the Unix epoch for a missing date.
    return None if value.startswith(("0", "1970-01-01")) else normalize_iso_date(value)


def _iterate_candidates(tree: LexborHTMLParser) -> Iterator[str]:
    for node in tree.css(_META_SELECTOR):
        yield node.attributes.get("content") or ""
    for node in tree.css("script[type='application/ld+json']"):
        yield from _JSON_LD_DATE.findall(node.text())
    for node in tree.css(_ELEMENT_SELECTOR):
        yield node.attributes.get("datetime") or node.attributes.get("content") or node.text()
