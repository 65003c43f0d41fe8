"""Synthetic extraction results, so that the store's tests do not depend on a model's predictions."""

import re
from contextlib import closing

from sqlalchemy import func, select

from qa4ie.fact_store import FactStore
from qa4ie.pipeline.entities import serialize_entity
from qa4ie.pipeline.entity_keys import assign_identity_keys
from qa4ie.pipeline.inverses import Fact
from qa4ie.pipeline.ontology import Ontology
from qa4ie.pipeline.result import ExtractedEntity, ExtractionResult
from qa4ie.schemas.request import ExtractionRequest
from qa4ie.store import tables
from qa4ie.store.lookup import iterate_facts
from qa4ie.store.store import Store
from qa4ie_linker import Link, Linker
from qa4ie_model.entities import Entity
from qa4ie_model.relations import load_built_in_relations

THRESHOLD = 0.5
ONTOLOGY = Ontology(list(load_built_in_relations().values()), THRESHOLD)
VERSIONS = {"model": "m", "kb": "k", "ontology": "o"}
LINKS = {
    "Marie Curie": Link("wikidata", "Q7186", "Marie Curie", 0.9),
    "Warsaw": Link("wikidata", "Q270", "Warsaw", 0.9),
    "Poland": Link("wikidata", "Q36", "Poland", 0.9),
    "Polish": Link("wikidata", "Q36", "Poland", 0.9),
    "Madame C": Link("staff", "E-1", "Madame C", 0.9, "Q7186"),
}


def make_result(request, facts, links=LINKS):
    """Each fact is (subject, relation, object, confidence), and optionally its qualifiers and whether it is inferred.

    Subject and object have the form "TYPE name" or "TYPE name|other name".
    """
    entity_specs = list(dict.fromkeys(spec for subject, _, object_, *_ in facts for spec in (subject, object_)))
    entities = []
    for type_, names in (spec.split(" ", 1) for spec in entity_specs):
        starts = {request.text.index(f"[{name}]") + 1: name for name in names.split("|")}
        entity = Entity(type_, tuple(((start, start + len(name)),) for start, name in sorted(starts.items())))
        entities.append(serialize_entity(request.text, request.text_digest, entity, links.get(names)))
    evidence = ((0, len(request.text)),)
    indexed_facts = [
        Fact(entity_specs.index(s), r, entity_specs.index(o), c, evidence, *other_fields)
        for s, r, o, c, *other_fields in sorted(facts, key=lambda f: -f[3])
    ]
    extracted = [
        ExtractedEntity(e, is_subject=e["name"] in (request.subjects or ()))
        for e in assign_identity_keys(entities, indexed_facts, THRESHOLD)
    ]
    return ExtractionResult(tuple(extracted), tuple(indexed_facts), (), VERSIONS, request.date)


def make_text(facts):
    specs = (spec.replace("|", "] [") for fact in facts for spec in fact[:3])
    return " ".join(re.sub(r"^\w+ (.*)", r"[\1]", spec, flags=re.DOTALL) for spec in specs)


class FixtureStore(Store):
    """A store with shortcuts for inserting and querying test data."""

    def __init__(self, settings):
        super().__init__(settings, ONTOLOGY)
        self.linker = Linker(settings.data_dir)
        self.api = FactStore(self, self.linker)

    def add_document(self, id_, *facts, text=None, links=LINKS, **options):
        request = ExtractionRequest(text=text or f"{id_}: {make_text(facts)}", id=id_, **options)
        return self.save_result(request, make_result(request, facts, links), self.ontology_cache.get_current())

    def reextract_document(self, id_, *facts, links=LINKS):
        """Replace the result of a stored text, as `qa4ie reextract` and `qa4ie relink` do."""
        record = self.get_record(id_)
        result = make_result(ExtractionRequest(text=record.text), facts, links)
        assert self.update_result(record, result, self.ontology_cache.get_current())

    def get_key(self, id_, name):
        """Return the present key of the entity that a document mentions by `name`."""
        entities = self.api.get_document(id_, threshold=0)["entities"]
        return next(entity["key"] for entity in entities if any(m["text"] == name for m in entity["mentions"]))

    def look_up(self, entity, relations=None, **options):
        return self.api.get_relations(entity, relation=relations, **options)

    def list_facts(self, **options):
        return list(iterate_facts(self, self.linker.snapshot(), **options))

    def count_rows(self):
        with self.database.begin_read() as connection:
            counts = {
                name: connection.scalar(select(func.count()).select_from(table))
                for name, table in tables.schema.tables.items()
            }
        return {name: count for name, count in counts.items() if count and name not in ("state", "changes")}


def open_store(settings):
    return closing(FixtureStore(settings))


def to_name_triples(facts):
    return [(fact["subject"]["name"], fact["relation"]["id"], fact["object"]["name"]) for fact in facts]
