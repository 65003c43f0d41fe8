from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from qa4ie_model.config import PretrainedEncoder
from qa4ie_model.data.corpus import parse_document, read_corpus, write_corpus
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.reader import Reader
from qa4ie_model.modeling.weights import load_weights
from qa4ie_model.training.initialization import initialize_weights
from qa4ie_model.training.recipe import DataSource, Recipe, Stage
from qa4ie_model.training.run import train_reader
from qa4ie_model.training.validation import ValidationResult, query_all_relations

CPU = torch.device("cpu")
ROW = {"text": "Ada Brenner left Leeds.", "entities": [{"mentions": [[0, 11]]}, {"mentions": [[17, 22]]}]}


def write_without_triples(births_corpus, path, uncertain=lambda triple: ()):
    write_corpus((replace(d, triples=(), uncertain=uncertain(d.triples[0])) for d in read_corpus(births_corpus)), path)
    return str(path)


@pytest.mark.parametrize("probability", [1.5, -0.1, "high", True])
def test_invalid_probability_is_rejected(probability):
    with pytest.raises(ValueError, match="from 0 to 1"):
        parse_document(ROW | {"doubtful": [{"subject": 0, "relation": "P19", "object": 1, "chance": probability}]})


def test_confidence_converges_to_soft_label(births_corpus, tiny_encoder, tmp_path):
    probabilities = {"P19": 0.8, "P20": 0.25}
    soft_labelled = write_without_triples(
        births_corpus, tmp_path / "likely.jsonl", lambda t: (replace(t, probability=probabilities[t.relation]),)
    )
    sources = DataSource(path=str(births_corpus), passes=4, until=0.2), DataSource(path=soft_labelled, passes=30)
    stage = Stage(name="first", sources=sources)
    train_reader(
        Recipe(stages=(stage,), validation=str(births_corpus), validation_size=1, encoder=str(tiny_encoder)),
        tmp_path,
        CPU,
    )
    reader = Reader.load(tmp_path / "stages/first/reader", CPU)
    for document in read_corpus(births_corpus)[:10]:
        best = query_all_relations(reader, reader.encode(document.text), document.entities, 0)[0]
        assert best.confidence == pytest.approx(probabilities[document.triples[0].relation], abs=0.15)


def test_student_learns_unlabelled_corpus_from_teacher(births_corpus, tiny_encoder, tiny_roberta, tmp_path):
    unlabelled = write_without_triples(births_corpus, tmp_path / "unlabelled.jsonl")
    stages = (
        Stage(name="undertrained", sources=(DataSource(path=str(births_corpus), passes=0.2),)),
        Stage(
            name="teacher",
            teacher=str(tiny_roberta),
            frozen_layers=1,
            encoder_learning_rate=2e-3,
            sources=(DataSource(path=str(births_corpus), passes=30),),
        ),
        Stage(name="student", sources=(DataSource(path=unlabelled, passes=30, supervised=False, distil=True),)),
    )
    recipe = Recipe(stages=stages, validation=str(births_corpus), validation_size=5, encoder=str(tiny_encoder))
    student = train_reader(recipe, tmp_path, CPU)

    def compute_f1(directory):
        validation = ValidationResult(Reader.load(directory, CPU), read_corpus(births_corpus)[:40])
        return validation.find_best_score(validation.with_gold_entities).f1

    assert compute_f1(tmp_path / "stages/undertrained/reader") < 0.8 < 0.95 < compute_f1(student)
    assert load_weights(student).network.config.width == 32
    trained_encoder = load_weights(tmp_path / "stages/teacher/reader").network.encoder
    initial_encoder = initialize_weights(PretrainedEncoder(name=str(tiny_roberta)), ()).network.encoder
    assert [
        a.up.weight.equal(b.up.weight) for a, b in zip(trained_encoder.layers, initial_encoder.layers, strict=True)
    ] == [
        True,
        False,
    ]


def test_recipe_cannot_end_with_teacher_stage(births_corpus, tmp_path):
    stage = Stage(name="teacher", teacher="any", sources=())
    with pytest.raises(ModelError, match="last stage trains a teacher"):
        train_reader(Recipe(stages=(stage,), validation=str(births_corpus)), tmp_path, CPU)


def test_lora_teacher_is_exported_as_an_adapter(births_corpus, tiny_encoder, tiny_roberta, tmp_path):
    births = DataSource(path=str(births_corpus), passes=30)
    teacher = Stage(name="large", teacher=str(tiny_roberta), lora_rank=4, encoder_learning_rate=3e-3, sources=(births,))
    stages = teacher, Stage(name="small", sources=(replace(births, passes=1, distil=True),))
    recipe = Recipe(stages=stages, validation=str(births_corpus), validation_size=5, encoder=str(tiny_encoder))
    train_reader(recipe, tmp_path, CPU)

    stored = load_file(tmp_path / "large/weights.safetensors")
    assert "encoder.layers.0.up.weight" not in stored
    assert stored["encoder.layers.0.up.weight.lora_left"].abs().max() > 0
    merged, adapted = (load_weights(tmp_path / path).network.encoder for path in ("stages/large/reader", "large"))
    torch.testing.assert_close(adapted.state_dict(), merged.state_dict())
    validation = ValidationResult(Reader.load(tmp_path / "large", CPU), read_corpus(births_corpus)[:40])
    assert validation.find_best_score(validation.with_gold_entities).f1 > 0.95
