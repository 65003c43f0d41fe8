import json
import random

import pytest
import torch

from qa4ie.pipeline.ontology import Ontology
from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.encoded import decode_mentions
from qa4ie_model.inference.reader import Reader
from qa4ie_model.training import extension
from qa4ie_model.training.recipe import DataSource, Recipe, Stage
from qa4ie_model.training.run import train_reader
from qa4ie_model.training.validation import query_all_relations

CPU = torch.device("cpu")
FIRMS = ["Quillon Mills", "Tessel Group", "Harbour Foods", "Norvik Steel", "Calder Bank", "Pell Motors"]


def make_recipe(path):
    return Recipe(
        stages=(Stage(name="documents", sources=(DataSource(path=str(path)),)),),
        validation=str(path),
        validation_size=2,
    )


def predict_answers(reader, text):
    encoded = reader.encode(text)
    return query_all_relations(reader, encoded, reader.merge_mentions(encoded, decode_mentions(encoded)), 0.05)


@pytest.fixture(scope="module")
def extended_directory(tmp_path_factory):
    directory, rng, lines = tmp_path_factory.mktemp("extension"), random.Random(0), []
    for index in range(24):
        (first, second), verb = rng.sample(FIRMS, 2), "outfits" if index % 3 else "criticised"
        text = f"{first} {verb} {second}" + "." * (1 + index % 4)
        spans = [0, len(first)], [text.index(second), text.index(second) + len(second)]
        triples = [{"subject": 0, "relation": "outfits", "object": 1}] * (verb == "outfits")
        lines.append(json.dumps({"text": text, "entities": [{"mentions": [s]} for s in spans], "triples": triples}))
    (directory / "custom.jsonl").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(extension, "SYNTHETIC_ROW_COUNT", 20)
        return train_reader(
            extension.build_extension_recipe(make_recipe(directory / "custom.jsonl"), SHIPPED_READER, 70),
            directory / "run",
            CPU,
        )


def test_new_relation_generalizes_to_unseen_names(extended_directory):
    reader = Reader.load(extended_directory, CPU)

    def find_outfits_pairs(text):
        answers = predict_answers(reader, text)
        return [(a.subject, a.object) for a in answers if a.relation == "outfits" and a.confidence >= reader.threshold]

    assert find_outfits_pairs("Orrin Glass outfits Delta Brewing.") == [(0, 1)]
    assert find_outfits_pairs("Orrin Glass criticised Delta Brewing.") == []


def test_existing_answers_are_unchanged(extended_directory, reader):
    text = "Marie Curie, a physicist, was born in Warsaw and married Pierre Curie. Orrin Glass outfits Delta Brewing."
    other_answers = [
        answer for answer in predict_answers(Reader.load(extended_directory, CPU), text) if answer.relation != "outfits"
    ]
    assert other_answers
    assert other_answers == predict_answers(reader, text)


def test_ontology_marks_new_relation_uncalibrated(extended_directory, reader):
    ontology = Ontology.from_reader_directory(extended_directory)
    assert ontology.uncalibrated == {"outfits"}
    assert tuple(ontology.relations.values()) == Reader.load(extended_directory, CPU).relations
    assert Reader.load(extended_directory, CPU).version != reader.version


def test_files_without_new_relation_are_rejected(births_corpus):
    with pytest.raises(ModelError, match="nothing to add"):
        extension.build_extension_recipe(make_recipe(births_corpus), SHIPPED_READER, None)
