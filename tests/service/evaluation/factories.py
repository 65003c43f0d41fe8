"""Factories for labelled documents and responses, and helpers that score them."""

import re

from qa4ie.evaluation.datasets import parse_inline_dataset
from qa4ie.evaluation.evaluation import Evaluation
from qa4ie.evaluation.options import EvaluationOptions, MatchMode, Setting
from qa4ie.evaluation.predictions import ExternalPredictor
from qa4ie.evaluation.task import EvaluationTask
from tests.service.servers import wait_until
from tests.service.store.factories import ONTOLOGY

TEXT = "Ada Brenner and Tom Okafor founded Quillon in Leeds. Brenner, a chemist, was born in Porto."
NAMES = "Ada Brenner|Brenner", "Tom Okafor", "Quillon", "Leeds", "Porto"
ADA, TOM, QUILLON, LEEDS, PORTO = range(5)
GOLD = (QUILLON, "P112", ADA), (QUILLON, "P112", TOM), (QUILLON, "P159", LEEDS), (ADA, "P19", PORTO)


def make_entities(names, text=TEXT):
    return [{"mentions": [list(match.span()) for match in re.finditer(name, text)]} for name in names]


def make_document(triples=GOLD, text=TEXT, names=NAMES, **fields):
    rows = [{"subject": subject, "relation": relation, "object": object_} for subject, relation, object_ in triples]
    return {"text": text, "entities": make_entities(names, text), "triples": rows} | fields


def make_response(*triples, entities=None):
    """Each triple is (subject, relation, object), with an optional confidence. An entity is an index or a name."""

    def make_reference(value):
        return {"entity" if isinstance(value, int) else "name": value}

    rows = [
        {
            "subject": make_reference(subject),
            "relation": {"id": relation},
            "object": make_reference(object_),
            "confidence": (*confidence, 1.0)[0],
        }
        for subject, relation, object_, *confidence in triples
    ]
    return {"entities": make_entities(NAMES) if entities is None else entities, "triples": rows}


def make_task(documents, setting="raw_text", match="exact", ontology=ONTOLOGY, **options):
    return EvaluationTask(
        parse_inline_dataset(documents),
        EvaluationOptions(setting=Setting(setting), match=MatchMode(match), **options),
        ontology,
    )


def score_response(row, response, setting="raw_text", **options):
    task = make_task([row], setting, **options)
    return Evaluation(task, ExternalPredictor(task, [response])).run()


def get_counts(report):
    return tuple(report["metrics"][key] for key in ("right", "predicted", "gold"))


def wait_for_job(client, accepted):
    assert accepted.status_code == 202, accepted.text

    def get_job_if_finished():
        job = client.get(accepted.headers["location"]).json()
        return job if job["status"] in ("done", "failed") else None

    return wait_until(get_job_if_finished, "the evaluation")
