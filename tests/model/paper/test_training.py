import itertools
import json
import random
from dataclasses import replace

import pytest
import torch

from qa4ie_model.data.corpus import parse_document, read_corpus
from qa4ie_model.errors import ModelError
from qa4ie_model.paper import training
from qa4ie_model.paper.examples import LabelledQuery, Passage, build_passages, plan_epoch
from qa4ie_model.paper.training import train_paper_reader
from qa4ie_model.paper.validation import PaperValidationResult
from qa4ie_model.paper.weights import load_weights
from qa4ie_model.relations import QUESTION_RELATION, load_built_in_relations
from qa4ie_model.training import checkpoints as checkpoint_module

CPU = torch.device("cpu")


def test_training_fits_corpus_and_tunes_threshold(trained, biography_corpus, vocabulary):
    weights = load_weights(trained)
    validation = PaperValidationResult(
        weights, build_passages(read_corpus(biography_corpus), weights.relations, vocabulary)
    )
    assert min(validation.exact_match, validation.f1) > 0.95
    assert weights.decision_rule.threshold != 0.5
    assert {path.name for path in trained.iterdir()} == {"reader.json", "words.json", "weights.safetensors"}


def test_interrupted_run_resumes_to_identical_weights(make_job, tmp_path, monkeypatch, capsys):
    job = make_job(
        epochs=2,
        dropout=0.2,
        optimizer="adadelta",
        learning_rate=2,
        unanswerable_ratio=0.2,
        validation_interval=4,
        learning_rate_decay=0.5,
    )
    uninterrupted = load_weights(train_paper_reader(job, tmp_path / "whole", CPU))
    train_step, steps = training._train_step, itertools.count(1)

    def train_until_interrupted(*arguments):
        if next(steps) == 11:
            raise KeyboardInterrupt
        return train_step(*arguments)

    monkeypatch.setattr(training, "_train_step", train_until_interrupted)
    monkeypatch.setattr(checkpoint_module, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train_paper_reader(job, tmp_path / "killed", CPU)
    assert load_weights(train_paper_reader(job, tmp_path / "killed", CPU)).version == uninterrupted.version
    assert "resuming at step 10" in capsys.readouterr().err
    checkpoints = [(tmp_path / run / "paper" / "checkpoint.safetensors").read_bytes() for run in ("whole", "killed")]
    assert checkpoints[0] == checkpoints[1]
    with pytest.raises(ModelError, match="other settings or data"):
        train_paper_reader(make_job(epochs=3), tmp_path / "killed", CPU)


def test_early_stopping_keeps_best_weights(make_job, tmp_path, monkeypatch, capsys):
    f1_scores, snapshots = iter([0, 0, 0, 0.4, 0.3, 0.6, 0.5, 0.6, 0.6]), []

    class ScriptedValidationResult(PaperValidationResult):
        def __init__(self, weights, *rest):
            super().__init__(weights, *rest)
            self.f1 = next(f1_scores)
            snapshots.append(weights.network.decoder.weights.clone())

    monkeypatch.setattr(training, "PaperValidationResult", ScriptedValidationResult)
    directory = train_paper_reader(make_job(validation_interval=1, patience=2, confidence="product"), tmp_path, CPU)
    log = capsys.readouterr().err
    assert "step 8," in log and "step 9," not in log and "stopped improving" in log
    assert torch.equal(load_weights(directory).network.decoder.weights, snapshots[5])
    assert load_weights(directory).decision_rule.confidence == "product"


def test_files_without_triples_are_rejected(make_job, tmp_path):
    (tmp_path / "bare.jsonl").write_text('{"text": "One."}\n{"text": "Two."}')
    with pytest.raises(ModelError, match="no triples to train on"):
        train_paper_reader(replace(make_job(), files=(tmp_path / "bare.jsonl",)), tmp_path / "run", CPU)
    with pytest.raises(ModelError, match="validation documents have no triple"):
        train_paper_reader(replace(make_job(), validation=tmp_path / "bare.jsonl"), tmp_path / "run", CPU)


def test_only_exhaustive_labels_make_query_unanswerable(vocabulary):
    row = {
        "text": "Ada was born in Leeds, and left Leeds.",
        "entities": [{"type": "PER", "mentions": [[0, 3]]}, {"type": "LOC", "mentions": [[16, 21], [32, 37]]}],
        "triples": [{"subject": 0, "relation": "P19", "object": 1}],
        "exhaustive": ["P20", "P551"],
        "doubtful": [{"subject": 0, "relation": "P551", "object": 1}],
    }
    (passage,) = build_passages([parse_document(row)], list(load_built_in_relations().values()), vocabulary)
    assert set(passage.queries) == {
        LabelledQuery("Ada: place of birth", ((4,), (8,)), 1),
        LabelledQuery("Ada: place of death"),
    }


def test_squad_questions_are_used_verbatim(vocabulary, tmp_path):
    questions = [
        {"question": "Where was Ada born?", "answers": [{"text": "in Leeds", "answer_start": 13}]},
        {"question": "Who is Ada's father?", "answers": []},
    ]
    squad = {"data": [{"title": "Ada", "paragraphs": [{"context": "Ada was born in Leeds.", "qas": questions}]}]}
    (tmp_path / "squad.json").write_text(json.dumps(squad))
    (passage,) = build_passages(read_corpus(tmp_path / "squad.json"), [QUESTION_RELATION], vocabulary)
    assert passage.queries == [
        LabelledQuery("Where was Ada born?", ((3, 4),), 1),
        LabelledQuery("Who is Ada's father?"),
    ]


@pytest.mark.parametrize("unanswerable_ratio", [0, 2])
def test_epoch_has_all_answerable_queries_and_samples_unanswerable_ones(unanswerable_ratio):
    passages = [
        Passage(["word"], [LabelledQuery(str(index), ((0,),)), *[LabelledQuery("none")] * 30]) for index in range(200)
    ]
    steps = plan_epoch(passages, unanswerable_ratio, 20, random.Random(0))
    queries = [query for step in steps for passage in step for query in passage.queries]
    assert sorted(int(query.text) for query in queries if query.mention_words) == list(range(200))
    assert len(queries) == pytest.approx(200 * (1 + unanswerable_ratio), rel=0.1)
