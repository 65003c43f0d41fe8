"""A variant is one way in which documents describe an entity. Its occurrences always share a node."""

from typing import NamedTuple

from pydantic_core import from_json, to_json

from qa4ie.core.hashing import compute_int64_digest
from qa4ie.exporters.facts import to_node
from qa4ie.pipeline.result import ExtractedEntity
from qa4ie.schemas.facts import Node
from qa4ie.schemas.response import ResponseEntity
from qa4ie.store.identity.profiles import Profile, ProfileBuilder
from qa4ie.store.index.ids import get_node_key

_NODE_FIELDS = tuple(Node.__annotations__)


class Variant(NamedTuple):
    """Exactly one of `fixed_key` and `profile` is set."""

    description: Node
    spellings: tuple[str, ...] = ()
    fixed_key: str | None = None  # of a linked entity, a date, a number or the result of a split
    profile: Profile | None = None
    has_given_link: bool = False  # a request supplied the label, so the knowledge base's takes precedence
    is_from_correction: bool = False

    @classmethod
    def from_json(cls, body: bytes) -> Variant:
        description, spellings, fixed_key, profile, *flags = from_json(body)
        if profile:
            name, aliases, attributes, features, needs_evidence = profile
            profile = Profile(name, tuple(aliases), tuple(map(tuple, attributes)), tuple(features), needs_evidence)
        return cls(description, tuple(spellings), fixed_key, profile, *flags)

    def serialize(self) -> tuple[int, bytes]:
        """Return the id and the body of its row."""
        description = dict(self.description)
        # The id must not depend on the order of the keys, which validation changes.
        body = to_json(({name: description[name] for name in _NODE_FIELDS}, *self[1:]))
        return compute_int64_digest(body.decode()), body

    def get_name_ids(self) -> set[int]:
        return set(map(compute_int64_digest, (self.profile.name, *self.profile.aliases))) if self.profile else set()


def build_variant(extracted: ExtractedEntity, index: int, profiles: ProfileBuilder) -> Variant:
    """Return the variant of the entity at `index` of the document that `profiles` describes."""
    entity, description = extracted.entity, to_node(extracted.entity)
    if entity["key"] is None:
        return Variant(description, fixed_key=get_node_key(description))
    if entity["kb_id"] is None:
        country = profiles.find_country(index)
        description["key"] = None
        if country:
            description["name"], description["type"] = country.label, "LOC"
        return Variant(description, _list_spellings(entity), profile=profiles.build_profile(index))
    if entity["kb_label"] in (None, entity["kb_id"]):
        description["kb_label"] = None
    else:  # a mention may be "Polish" or "Curie"
        description["name"] = entity["kb_label"] or ""
    return Variant(description, _list_spellings(entity), get_node_key(description), None, extracted.has_given_link)


def build_moved_variant(entity: ResponseEntity, target: Node) -> Variant:
    """Return the variant of an entity that a correction moved to `target`, whose name may be empty."""
    description = target | {"name": target["name"] or entity["name"], "custom_type": entity["custom_type"]}
    return Variant(description, _list_spellings(entity, include_label=False), get_node_key(target))


def build_correction_variant(description: Node) -> Variant:
    """Return the variant of a knowledge base entry or a value that a correction names."""
    return Variant(description, fixed_key=get_node_key(description), is_from_correction=True)


def _list_spellings(entity: ResponseEntity, *, include_label: bool = True) -> tuple[str, ...]:
    spellings = {entity["name"], *(mention["text"] for mention in entity["mentions"] if "pieces" not in mention)}
    if include_label and entity["kb_label"]:
        spellings.add(entity["kb_label"])
    return tuple(sorted(spellings))
