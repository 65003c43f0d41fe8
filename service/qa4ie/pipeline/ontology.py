"""Step 2: selects the relations to query for each entity, and the object types that each allows."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from rapidfuzz import process

from qa4ie.core.errors import ErrorCode, InputError
from qa4ie.core.hashing import compute_digest
from qa4ie.pipeline.class_constraints import get_excluded_relations
from qa4ie.schemas.entity_types import CustomEntityType
from qa4ie.schemas.relations import CustomRelation
from qa4ie_model.config import read_reader_config
from qa4ie_model.hub import resolve_reader
from qa4ie_model.queries import Proposal
from qa4ie_model.relations import EVENT_PREFIX, QUESTION_RELATION, Relation

# Takes a key and a function that computes relation ids. Returns the cached ids, and calls the function on a miss.
type SharedCache = Callable[[str, Callable[[], list[str]]], list[str]]


@dataclass(frozen=True)
class RelationSelection:
    """The relations that a request selects."""

    requested_ids: frozenset[str] | None  # built-in and saved relations; None selects the defaults
    custom_relations: tuple[CustomRelation, ...]


class Ontology:
    """An immutable snapshot of the reader's built-in relations and the saved custom relations.

    Args:
        relations: The reader's built-in relations.
        threshold: The reader's default confidence threshold.
        saved: The custom relations in the store.
        shared_cache: The cache of relation proposals that replicas share.
        entity_types: The custom entity types in the store.
    """

    def __init__(
        self,
        relations: Sequence[Relation],
        threshold: float,
        saved: Sequence[CustomRelation] = (),
        shared_cache: SharedCache = lambda _, compute_ids: compute_ids(),
        entity_types: Sequence[CustomEntityType] = (),
    ) -> None:
        self.entity_types = {type_.id: type_ for type_ in entity_types}
        self.relations = {relation.id: relation for relation in relations}
        self.threshold = threshold
        self.saved = {relation.id: relation for relation in saved}
        self.uncalibrated = frozenset(self.saved) | {relation.id for relation in relations if not relation.calibrated}
        self.version = _compute_version(relations, saved, entity_types)
        # An event relation is also known by its id without the prefix. A user's relation wins any of its names.
        events = [relation for relation in relations if relation.id.startswith(EVENT_PREFIX)]
        others = [relation for relation in self.list_relations() if not relation.id.startswith(EVENT_PREFIX)]
        self._ids_by_name = {
            _normalize_name(name): relation.id
            for relation in (*events, *others)
            for name in (relation.label, relation.id.removeprefix(EVENT_PREFIX), relation.id)
        }
        default_ids = {relation.id for relation in others if relation.default}
        self.defaults = frozenset(default_ids) | {
            event.id for event in events if event.default and self.find_relation_id(event.label) not in default_ids
        }
        self._shared_cache = shared_cache
        self._get_proposal = lru_cache(maxsize=1024)(self._build_proposal)

    def __reduce__(self) -> tuple[object, ...]:
        # For worker processes, which have no shared cache.
        definitions = (tuple(group.values()) for group in (self.relations, self.saved, self.entity_types))
        return _restore_ontology, (self.threshold, *definitions)

    @classmethod
    def from_reader_directory(cls, model: str | Path | None) -> Ontology:
        """Build the ontology from a reader's config, without importing torch or loading the weights.

        Args:
            model: `small`, a reader's directory or a hub name. None is `small`.

        Raises:
            ModelError: `model` is unknown, or a `reader.json` is missing or invalid.
        """
        directory = resolve_reader(model or "small")
        configs = [read_reader_config(directory)]
        configs += [
            read_reader_config(path.parent) for path in sorted(directory.glob("added/**/reader.json"), reverse=True)
        ]
        relations = [
            relation for config in configs for relation in config.relations if relation.id != QUESTION_RELATION.id
        ]
        return cls(relations, configs[0].threshold)

    def with_saved(self, saved: Sequence[CustomRelation], entity_types: Sequence[CustomEntityType] = ()) -> Ontology:
        """Return a copy whose saved relations are `saved`, and whose saved entity types are `entity_types`."""
        return Ontology(list(self.relations.values()), self.threshold, saved, self._shared_cache, entity_types)

    def with_shared_cache(self, shared_cache: SharedCache) -> Ontology:
        """Return a copy that caches proposals in `shared_cache`."""
        saved, entity_types = list(self.saved.values()), list(self.entity_types.values())
        return Ontology(list(self.relations.values()), self.threshold, saved, shared_cache, entity_types)

    def list_relations(self) -> list[Relation | CustomRelation]:
        """Return the built-in relations, followed by the saved ones."""
        return [*self.relations.values(), *self.saved.values()]

    def get_label(self, relation_id: str) -> str:
        """Return the relation's label, or `relation_id` if it is unknown, as in facts stored by an earlier reader."""
        relation = self.relations.get(relation_id) or self.saved.get(relation_id)
        return relation.label if relation else relation_id

    def find_relation_id(self, name: str) -> str | None:
        """Return the id of the relation whose id or label is `name`, ignoring case and extra whitespace, or None."""
        return self._ids_by_name.get(_normalize_name(name))

    def find_conflict(self, relation: CustomRelation) -> str | None:
        """Return the id of a relation whose id or label `relation` would take, or None. Event relations give way."""
        ids = map(self.find_relation_id, (relation.id, relation.label))
        return next((id_ for id_ in ids if id_ and not id_.startswith(EVENT_PREFIX)), None)

    def get_relation_id(self, name: str) -> str:
        """Return the id of the relation whose id or label is `name`.

        Raises:
            InputError: No relation matches. The message suggests the closest name.
        """
        if relation_id := self.find_relation_id(name):
            return relation_id
        key = _normalize_name(name)
        is_property_id = re.fullmatch(r"p\d+", key)
        closest = None if is_property_id else process.extractOne(key, self._ids_by_name.keys(), score_cutoff=80)
        hint = f"Did you mean {closest[0]!r}?" if closest else "GET /ontology/relations lists the available relations."
        raise InputError(ErrorCode.UNKNOWN_RELATION, f"The relation {name!r} is not known. {hint}")

    def resolve_relations(self, relations: Sequence[str | CustomRelation] | None) -> RelationSelection:
        """Resolve a request's `relations` field.

        Args:
            relations: Ids, labels and new relations, or None for the defaults.

        Returns:
            The requested ids, and the custom relations to query.

        Raises:
            InputError: A name is unknown, or a new relation has the id of an existing one.
        """
        if relations is None:
            return RelationSelection(None, tuple(relation for relation in self.saved.values() if relation.default))
        new_relations = [relation for relation in relations if isinstance(relation, CustomRelation)]
        if conflicts := [r.id for r in new_relations if r.id in self.relations or r.id in self.saved]:
            hint = "Choose another id, or pass only the id to select the existing relation."
            raise InputError(ErrorCode.INVALID_REQUEST, f"relations: the id {conflicts[0]!r} is taken. {hint}")
        new_names = {_normalize_name(name) for relation in new_relations for name in (relation.id, relation.label)}
        ids_by_name = {name: self.get_relation_id(name) for name in relations if isinstance(name, str)}
        requested_ids = frozenset(
            id_
            for name, id_ in ids_by_name.items()
            if not (id_.startswith(EVENT_PREFIX) and _normalize_name(name) in new_names)
        )
        saved = (relation for relation in self.saved.values() if relation.id in requested_ids)
        return RelationSelection(requested_ids, (*saved, *new_relations))

    def resolve_entity_types(
        self,
        entity_types: Sequence[str | CustomEntityType] | None,
        custom_relations: Sequence[CustomRelation],
        catalogue_types: Container[str],
    ) -> list[CustomEntityType]:
        """Resolve a request's `entity_types` field.

        Args:
            entity_types: Ids and new types, or None for the saved defaults.
            custom_relations: The request's custom relations. A saved type that one of them names is selected too.
            catalogue_types: The types of the catalogues, whose entities are found by name and not by the reader.

        Returns:
            The types that the reader must search for.

        Raises:
            InputError: An id is unknown.
        """
        required_ids = {id_ for relation in custom_relations for id_ in (*relation.subjects, *relation.objects)}
        selected = {
            type_.id: type_
            for type_ in self.entity_types.values()
            if type_.id in required_ids or (type_.default if entity_types is None else type_.id in entity_types)
        }
        for index, type_ in enumerate(entity_types or ()):
            if isinstance(type_, CustomEntityType):
                selected[type_.id] = type_
            elif type_ not in selected and type_ not in catalogue_types:
                hint = f'Save it, or give its label: {{"id": "{type_[:100]}", "label": "..."}}.'
                detail = f"entity_types[{index}]: no saved type or catalogue type has the id {type_[:100]!r}. {hint}"
                raise InputError(ErrorCode.INVALID_REQUEST, detail)
        return list(selected.values())

    def propose_relations(
        self,
        entity_type: str | None,
        classes: tuple[str, ...],
        requested_ids: frozenset[str] | None,
        extra_ids: frozenset[str] = frozenset(),
    ) -> Proposal:
        """Select the built-in relations to query for one entity.

        Args:
            entity_type: The entity's type.
            classes: Its Wikidata classes. They exclude relations only when `requested_ids` is None.
            requested_ids: The relations in the request, or None for the defaults.
            extra_ids: Relations to query in addition to those.

        Returns:
            The selected relations that allow `entity_type` as their subject.
        """
        excluded_ids = get_excluded_relations(classes) if requested_ids is None else frozenset()
        return self._get_proposal(entity_type, requested_ids, extra_ids, excluded_ids)

    def _build_proposal(
        self,
        entity_type: str | None,
        requested_ids: frozenset[str] | None,
        extra_ids: frozenset[str],
        excluded_ids: frozenset[str],
    ) -> Proposal:
        selected_ids = (self.defaults if requested_ids is None else requested_ids) | extra_ids

        def compute_ids() -> list[str]:
            return [
                relation.id
                for relation in self.relations.values()
                if relation.id in selected_ids and entity_type in relation.subjects and relation.id not in excluded_ids
            ]

        # The key covers every input of the proposal, so a cache entry cannot be stale.
        inputs = entity_type, sorted(selected_ids), sorted(excluded_ids)
        ids = set(self._shared_cache(compute_digest(self.version, repr(inputs)), compute_ids))
        return Proposal(tuple(relation for relation in self.relations.values() if relation.id in ids))


@lru_cache(maxsize=4)
def _restore_ontology(
    threshold: float,
    relations: tuple[Relation, ...],
    saved: tuple[CustomRelation, ...],
    entity_types: tuple[CustomEntityType, ...],
) -> Ontology:
    """Return the same instance for the same definitions, so that its proposals stay cached."""
    return Ontology(relations, threshold, saved, entity_types=entity_types)


def _compute_version(
    relations: Sequence[Relation], saved: Sequence[CustomRelation], entity_types: Sequence[CustomEntityType]
) -> str:
    """Hash the relation definitions.

    The version is stored with each document, and a batch job extracts a document again when it differs. The hashed
    string is therefore a frozen format, independent of the names of our classes and fields.
    """
    entries = [
        f"Relation(id={r.id!r}, label={r.label!r}, subjects={r.subjects!r}, objects={r.objects!r}, "
        f"default={r.default!r}, calibrated={r.calibrated!r})"
        for r in relations
    ] + [
        f"OwnRelation(id={r.id!r}, label={r.label!r}, question={r.question!r}, subjects={r.subjects!r}, "
        f"objects={r.objects!r}, default={r.default!r})"
        for r in saved
    ]
    entries += [f"EntityType(id={t.id!r}, label={t.label!r}, default={t.default!r})" for t in entity_types]
    trailing_comma = "," if len(entries) == 1 else ""
    return compute_digest(f"({', '.join(entries)}{trailing_comma})")[:12]


def _normalize_name(name: str) -> str:
    return " ".join(name.casefold().split())
