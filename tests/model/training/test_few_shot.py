import json
import random

import pytest
import torch

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.encoded import decode_mentions
from qa4ie_model.inference.reader import Reader
from qa4ie_model.training.few_shot import train_few_shot
from qa4ie_model.training.validation import query_all_relations

CPU = torch.device("cpu")
FIRMS = ["Quillon Mills", "Tessel Group", "Harbour Foods", "Norvik Steel", "Calder Bank", "Pell Motors"]
QUESTION = {"id": "audits", "label": "audits", "question": "Whom does {subject} audit?"}


def write_examples(path, positive_verb, negative_verb, count):
    rng, rows = random.Random(count), []
    for index in range(count):
        (first, second), verb = rng.sample(FIRMS, 2), positive_verb if index % 2 else negative_verb
        text = f"{first} {verb} {second}" + "." * (1 + index % 5)
        spans = [0, len(first)], [text.index(second), text.index(second) + len(second)]
        triples = [{"subject": 0, "relation": "audits", "object": 1}] * (index % 2)
        entities = [{"mentions": [span]} for span in spans]
        rows.append({"text": text, "entities": entities, "triples": triples, "questions": [QUESTION]})
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def predict_answers(reader, text):
    encoded = reader.encode(text)
    entities = reader.merge_mentions(encoded, decode_mentions(encoded))
    return query_all_relations(reader, encoded, entities, reader.threshold)


def test_examples_teach_a_wording_and_leave_other_answers_unchanged(reader, tmp_path, capfd):
    examples = write_examples(tmp_path / "examples.jsonl", "signs off for", "trades with", 20)
    extended = Reader.load(train_few_shot([examples], SHIPPED_READER, tmp_path / "run", CPU, passes=12), CPU)
    assert "F1 on 4 held-out examples: 100.0" in capfd.readouterr().err

    answers = predict_answers(extended, "Orrin Glass signs off for Delta Brewing.")
    assert [(answer.subject, answer.object) for answer in answers if answer.relation == "audits"] == [(0, 1)]
    text = "Marie Curie was born in Warsaw. Orrin Glass signs off for Delta Brewing."
    answers = predict_answers(extended, text)
    assert [answer for answer in answers if answer.relation != "audits"] == predict_answers(reader, text) != []
    assert "audits" not in {a.relation for a in predict_answers(extended, "Orrin Glass trades with Delta Brewing.")}


def test_reader_that_scores_worse_than_the_question_is_not_written(tmp_path):
    mislabelled = write_examples(tmp_path / "examples.jsonl", "trades with", "audits", 20)
    validation = write_examples(tmp_path / "validation.jsonl", "audits", "trades with", 6)
    with pytest.raises(ModelError, match="No reader was written"):
        train_few_shot([mislabelled], SHIPPED_READER, tmp_path / "run", CPU, validation_file=validation, passes=8)
    assert not (tmp_path / "run/reader").exists()
