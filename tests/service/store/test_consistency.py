"""A stateful property test: after any sequence of writes, the store equals a rebuilt one and its change feed."""

import random
from contextlib import suppress

from qa4ie.core.errors import InputError
from qa4ie_linker import Link
from tests.service.store.factories import LINKS
from tests.service.store.verification import assert_equals_rebuilt

PEOPLE = ["PER Helena Varga", "PER Dr Helena Varga", "PER John Smith", "PER Marie Curie", "PER Madame C", "PER Varga"]
FIRMS = ["ORG Apex Ltd", "ORG Apex", "ORG Apex GmbH", "ORG Norvane Robotics|Norvane", "ORG Norvane", "ORG the Board"]
PLACES = ["LOC Springdale", "LOC Utah", "LOC Arkansas", "LOC Warsaw", "LOC Poland", "LOC Polish"]
DATES = ["TIME 1961", "TIME 1988", "TIME 4 May 1961"]
TEMPLATES = [
    (PEOPLE, "P569", DATES),
    (PEOPLE, "P108", FIRMS),
    (PEOPLE, "P26", PEOPLE),
    (PEOPLE, "P22", PEOPLE),
    (PEOPLE, "P40", PEOPLE),
    (FIRMS, "P159", PLACES),
    (FIRMS, "P355", FIRMS),
    (FIRMS, "P749", FIRMS),
    (PLACES, "P131", PLACES),
    (PLACES, "P17", PLACES),
]
QUALIFIERS = [{}, {}, {"start_time": "2010"}, {"start_time": "2010", "end_time": "2014"}, {"former": True}]
OTHER_LINKS = {"Helena Varga": Link("staff", "E-2", "H. Varga", 0.9), "Warsaw": Link("wikidata", "Q90", "Paris", 0.9)}
FEED_OPTIONS = [{}, {"threshold": 0.2, "inferred": True}]


def make_random_fact(rng):
    subjects, relation, objects = rng.choice(TEMPLATES)
    confidence, qualifiers, is_inferred = rng.choice([0.3, 0.6, 0.9, 0.9]), rng.choice(QUALIFIERS), rng.random() < 0.15
    return rng.choice(subjects), relation, rng.choice(objects), confidence, qualifiers, is_inferred


class RandomWriter:
    """Each public method is one kind of write. If it is invalid in the present state, it must change nothing."""

    def __init__(self, store, seed):
        self.store, self.api, self.rng = store, store.api, random.Random(seed)
        self.facts_by_document = {}

    def store_document(self):
        id_, facts = self.rng.choice("abcdefgh"), [make_random_fact(self.rng) for _ in range(self.rng.randint(1, 5))]
        self.facts_by_document[id_] = facts
        self.store.add_document(id_, *facts, date=self.rng.choice([None, "2020", "2024-05-17"]))

    def resend_document(self):
        id_, facts = self._choose(self.facts_by_document.items())
        self.store.add_document(id_, *facts, metadata={"version": self.rng.randrange(2)})

    def reextract_document(self):
        id_, facts = self._choose(self.facts_by_document.items())
        facts = [(*fact[:3], *make_random_fact(self.rng)[3:]) for fact in facts if self.rng.random() < 0.7]
        self.store.reextract_document(id_, *facts, links=self.rng.choice([LINKS, OTHER_LINKS, {}]))

    def delete_document(self):
        id_ = self._choose(self.facts_by_document)
        del self.facts_by_document[id_]
        self.api.delete_document(id_)

    def review_fact(self):
        review = self.rng.choice(["accepted", "rejected", None])
        fact = self.api.review_fact(self._choose_fact()["id"], review, note=self.rng.choice([None, "Checked."]))
        assert fact["review"] == review or (review is None and fact.get("added"))

    def add_fact(self):
        object_ = self.rng.choice([self._choose_entity()["key"], "Q90", {"value": "1961"}])
        relation, qualifiers = self.rng.choice(["P26", "P131", "P17"]), self.rng.choice(QUALIFIERS)
        fact = self.api.add_fact(self._choose_entity()["key"], relation, object_, qualifiers=qualifiers)
        assert (fact["review"], fact["confidence"]) == ("accepted", 1)

    def delete_fact(self):
        self.api.delete_fact(self._choose_fact()["id"])

    def merge_entities(self):
        keys = [self._choose_entity()["key"] for _ in range(self.rng.randint(2, 3))]
        merged = self.api.merge_entities(keys)
        assert {self.api.get_entity(key)["key"] for key in keys} == {merged["key"]}

    def split_entity(self):
        key = self._choose_entity()["key"]
        id_ = self._choose(self.api.list_documents(entity=key)["documents"])["id"]
        entity = self.api.split_entity(key, [id_])
        assert [document["id"] for document in self.api.list_documents(entity=entity["key"])["documents"]] == [id_]

    def rename_entity(self):
        name = self.rng.choice(["First Name", "Second Name", None])
        entity = self.api.update_entity(self._choose_entity()["key"], name=name)
        assert entity["name"] == name or (name is None and "Name" not in entity["name"])

    def link_entity(self):
        kb_id = self.rng.choice(["Q90", "Q999999999", None])
        entity = self.api.update_entity(self._choose_entity()["key"], kb_id=kb_id)
        assert entity["kb_id"] == kb_id or kb_id in map(str, (key.partition(":")[2] for key in entity["former_keys"]))

    def undo_correction(self):
        self.api.undo_correction(self._choose(self.api.list_corrections(limit=1000)["corrections"])["id"])

    def _choose(self, items):
        if not (items := list(items)):
            raise NothingToChooseError
        return self.rng.choice(items)

    def _choose_fact(self):
        facts = self.store.list_facts(threshold=0, inferred=True) + self.store.list_facts(review="rejected")
        return self._choose(facts)

    def _choose_entity(self):
        entities = self.api.search_entities(limit=1000)["entities"]
        return self._choose(sorted(entities, key=lambda entity: (entity["name"], entity["document_count"])))


class NothingToChooseError(Exception):
    pass


class FeedConsumer:
    def __init__(self, api, options):
        self.api, self.options, self.cursor, self.facts = api, options, None, {}

    def read_page(self, limit):
        page = self.api.list_changes(self.cursor, limit=limit, **self.options)
        for change in page["changes"]:
            if change["change"] == "removed":
                self.facts.pop(change["id"], None)
            else:
                self.facts[change["id"]] = change["fact"]
        self.cursor = page["cursor"]
        return page["has_more"]

    def assert_is_exact_copy(self):
        while self.read_page(limit=7):
            pass
        assert self.facts == {fact["id"]: fact for fact in self.api.list_facts(limit=1000, **self.options)["facts"]}


OPERATIONS = [name for name in vars(RandomWriter) if not name.startswith("_")] + ["store_document"] * 4


def run_random_writes(store, seed, step_count):
    writer = RandomWriter(store, seed)
    consumers = [FeedConsumer(store.api, options) for options in FEED_OPTIONS]
    lagging_consumer = FeedConsumer(store.api, {})
    success_count = 0
    for step in range(step_count):
        with suppress(NothingToChooseError, InputError):
            getattr(writer, "store_document" if step < 4 else writer.rng.choice(OPERATIONS))()
            success_count += 1
        assert_equals_rebuilt(store.database)
        for consumer in consumers:
            consumer.assert_is_exact_copy()
        if step > 5 and step % 3 == 0:
            lagging_consumer.read_page(limit=2)
    assert success_count > step_count / 2
    lagging_consumer.assert_is_exact_copy()
    for id_ in writer.facts_by_document:
        store.delete_document(id_)
    while corrections := store.api.list_corrections()["corrections"]:
        store.api.undo_correction(corrections[0]["id"])
    assert store.count_rows() == {}


def test_store_equals_a_rebuilt_one_and_its_feed_after_every_write(store, database_url):
    run_random_writes(store, seed=int(database_url is None), step_count=80)
