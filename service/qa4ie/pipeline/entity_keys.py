"""The entity keys that follow from one document alone. The store regroups entities, in `qa4ie.store.identity`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from qa4ie.core.hashing import compute_digest
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.regions import find_qualified_places
from qa4ie.schemas.response import ResponseEntity
from qa4ie_linker.normalization import fold_text
from qa4ie_linker.types import WIKIDATA

_WORD = re.compile(r"[^\W_]+[+#]*")
_ACCENT = re.compile("[\u0300-\u036f]")
TITLES = frozenset(
    "mr mrs ms miss mx dr prof professor sir dame lord lady president senator sen rep gov governor minister prime "  # noqa: SIM905
    "judge justice gen general col colonel capt captain lt sgt rev father mayor chancellor secretary coach jr sr "
    "de da del della der di du la le van von al bin".split()
)
# A name that consists only of these words refers to a different entity in each document.
_GENERIC_WORDS = frozenset(
    "a an and for in of on our s the this "  # noqa: SIM905
    "academy administration administrative advisory affairs agency agriculture air airport appeal appeals area army "
    "assembly association audit authority avenue bank bay board branch bridge bureau business buyer cabinet campus "
    "capital castle cathedral center central centre chamber church city client club co coast college commerce "
    "commission committee community company compensation congress constitutional contractor corp corporation council "
    "country county court customer defence defendant defense department development directors district division "
    "downtown east eastern education embassy employer energy engineering executive faculty federal federation "
    "finance fire firm force forces foreign foundation fund general government governors grammar group guard hall "
    "head headquarters health high holdings home hospital hotel house human inc institute interior international "
    "island justice kingdom lab laboratory lake landlord law league legal library limited llc local lower ltd main "
    "management marketing medical ministry municipal museum national navy north northern office old operations "
    "opposition organisation organization palace panel parent park parliament partnership party plaintiff planning "
    "plc police port primary province provincial public region regional representatives republic research resources "
    "river road royal sales school science secondary secretariat security seller senate service services society "
    "south southern square state station steering street subsidiary supervisory supplier supreme team tenant town "
    "transport treasury tribunal trust trustees union unit university upper valley vendor village west western".split()
)
# Country, citizenship, continent and languages: too common to distinguish entities with the same name.
_UNINFORMATIVE_RELATIONS = frozenset({"P17", "P27", "P30", "P103", "P172", "P140", "P364", "P407", "P495", "P1412"})
_TYPES_KEYED_BY_NAME = ("ORG", "LOC", "VALUE")


def fold_name(name: str) -> str:
    """Return `name` without case, accents, punctuation or a leading "the". Stored keys depend on this form."""
    folded = name.lower() if name.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", name).casefold())
    return _join_words(folded)


@lru_cache(maxsize=4096)
def fold_lookup_name(name: str) -> str:
    """Like `fold_name`, but with the linker's character folding, which also equates "Łódź" with "Lodz"."""
    return _join_words(fold_text(name))


def split_words(text: str) -> list[str]:
    """Return the words of `text`. Unlike `\\w`, a word includes combining marks, such as Devanagari vowel signs."""
    characters = () if text.isascii() else set(text)
    marks = sorted(c for c in characters if unicodedata.category(c)[0] == "M" and not "\ufe00" <= c <= "\ufe0f")
    return re.findall(rf"[^\W_](?:[^\W_]|[{''.join(marks)}])*[+#]*", text) if marks else _WORD.findall(text)


def is_generic_name(words: Sequence[str]) -> bool:
    """Return whether the folded `words`, like "city council", refer to a different entity in each document."""
    return _GENERIC_WORDS.issuperset(words)


def make_unlinked_key(type_: str, name: str, location: str) -> str:
    """Return the key of an entity that has no knowledge base link.

    Args:
        type_: The entity type.
        name: The entity name. A distinctive organization, location or value has the same key in every document.
        location: Identifies the document and the first mention. Every other entity is keyed by it.
    """
    distinctive_name = _get_distinctive_name(type_, name) if type_ in _TYPES_KEYED_BY_NAME else None
    return make_local_key(distinctive_name or location)


def is_term(entity: ResponseEntity) -> bool:
    """Return whether `entity`, like "physicist" or the drug "metformin", is identified by its name alone."""
    return entity["type"] == "VALUE" or (entity["type"] == "MISC" and entity["custom_type"] is not None)


def get_canonical_key(entity: ResponseEntity) -> str | None:
    """Return the key by which lookups group `entity`: its Wikidata key if it has `same_as`, otherwise its own."""
    return f"{WIKIDATA}:{entity['same_as']}" if "same_as" in entity else entity["key"]


def compute_identity_features(
    entities: Sequence[ResponseEntity], facts: Sequence[Fact], threshold: float
) -> dict[int, list[str]]:
    """Compute the identity features of each unlinked person, work or event.

    A feature is a digest of the entity's name and one related entity.

    Args:
        entities: The document's entities.
        facts: The document's facts, by descending confidence.
        threshold: The minimum confidence of a fact that yields a feature.

    Returns:
        The features of each entity index, in the order of `facts`.
    """
    names = [None if entity["kb_id"] else _get_distinctive_name(entity["type"], entity["name"]) for entity in entities]
    features_by_entity: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for fact in facts:
        if fact.confidence < threshold or fact.relation in _UNINFORMATIVE_RELATIONS:
            continue
        for index, related_index in ((fact.subject, fact.object), (fact.object, fact.subject)):
            name, related_identity = (
                names[index],
                get_canonical_key(entities[related_index])
                if entities[related_index]["kb_id"]
                else names[related_index],
            )
            if (
                name
                and related_identity
                and entities[index]["type"] in ("PER", "MISC")
                and not is_term(entities[index])
                and entities[related_index]["type"] != "VALUE"
            ):
                features_by_entity[index][compute_digest(name, related_identity)] = None
    return {index: list(features) for index, features in features_by_entity.items()}


def assign_identity_keys(
    entities: Sequence[ResponseEntity], facts: Sequence[Fact], threshold: float
) -> list[ResponseEntity]:
    """Return `entities` with keys that separate namesakes. The store replaces the key of an entity that it knows.

    A person, work or event is keyed by its smallest identity feature, and "Springdale, Utah" by both names.
    """
    updated = list(entities)
    for index, region in find_qualified_places(entities, facts).items():
        if entities[index]["kb_id"] is None:
            key = make_local_key(f"LOC {fold_name(entities[index]['name'])}, {region.id}")
            updated[index] = entities[index] | {"key": key}
    for index, features in compute_identity_features(entities, facts, threshold).items():
        updated[index] = entities[index] | {"key": make_local_key(min(features))}
    return updated


def _join_words(folded: str) -> str:
    return " ".join(split_words(folded.replace("&", " and "))).removeprefix("the ") or folded.strip()


def _get_distinctive_name(type_: str, name: str) -> str | None:
    """Return the type and folded name, or None for a date, a number, a bare surname or a generic name."""
    words = fold_name(name).split()
    if type_ == "PER":
        while words and words[0] in TITLES:
            del words[0]
        is_distinctive = sum(len(word) > 1 and word not in TITLES for word in words) > 1
    else:
        is_distinctive = type_ == "VALUE" or (type_ not in ("TIME", "NUM") and not is_generic_name(words))
    return f"{type_} {' '.join(words)}" if is_distinctive else None


def make_local_key(identity: str) -> str:
    return f"local-{compute_digest(identity)[:16]}"
