import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.reader import Reader
from qa4ie_model.training.recipe import DataSource, Recipe, Stage, read_recipe
from qa4ie_model.training.run import train_reader
from qa4ie_model.training.validation import ValidationResult

CPU = torch.device("cpu")


def build_command(corpus, encoder, output_directory):
    qa4ie = Path(sys.executable).with_name("qa4ie")
    return [qa4ie, "train", corpus, "--encoder", encoder, "--out", output_directory, "--epochs", "30"]


@pytest.fixture(scope="module")
def trained(births_corpus, tiny_encoder, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("run")
    return output_directory, subprocess.run(
        build_command(births_corpus, tiny_encoder, output_directory), capture_output=True, text=True, check=True
    ).stderr


def test_training_validates_and_fits_corpus(trained, births_corpus):
    output_directory, log = trained
    assert "validation F1" in log
    validation = ValidationResult(Reader.load(output_directory / "reader", CPU), read_corpus(births_corpus)[:40])
    assert validation.find_best_score(validation.with_gold_entities).f1 > 0.95


def test_killed_run_resumes_to_identical_weights(trained, births_corpus, tiny_encoder, tmp_path):
    checkpoint = tmp_path / "stages" / "documents" / "checkpoint.safetensors"
    with subprocess.Popen(build_command(births_corpus, tiny_encoder, tmp_path), stderr=subprocess.DEVNULL) as run:
        while not checkpoint.exists() and run.poll() is None:
            time.sleep(0.02)
        run.kill()
    assert not (tmp_path / "reader").exists()
    log = subprocess.run(
        build_command(births_corpus, tiny_encoder, tmp_path), capture_output=True, text=True, check=True
    ).stderr
    assert "resuming at chunk" in log
    assert Reader.load(tmp_path / "reader", CPU).version == Reader.load(trained[0] / "reader", CPU).version


def test_resume_with_different_settings_is_rejected(trained, births_corpus, tiny_encoder):
    stage = Stage(name="documents", sources=(DataSource(path=str(births_corpus), passes=3),))
    with pytest.raises(ModelError, match="other settings or data"):
        train_reader(Recipe(stages=(stage,), validation=str(births_corpus), encoder=str(tiny_encoder)), trained[0], CPU)


def test_second_stage_relabels_and_adds_custom_relation(births_corpus, tiny_encoder, tmp_path):
    shutil.copy(births_corpus, tmp_path)
    row = {
        "text": "Ada Brenner fled Leeds.",
        "entities": [{"mentions": [[0, 11]]}, {"mentions": [[17, 22]]}],
        "triples": [{"subject": 0, "relation": "fled", "object": 1}],
    }
    (tmp_path / "custom.jsonl").write_text(json.dumps(row))
    (tmp_path / "recipe.toml").write_text(f"""
        validation = "births.jsonl"
        held_out = 5
        encoder = '{tiny_encoder}'
        named_only = ["P20"]
        [[stages]]
        name = "first"
        sources = [{{ path = "births.jsonl", passes = 8 }}]
        [[stages]]
        name = "second"
        sources = [{{ path = "custom.jsonl", relabel = true }}]
    """)
    reader = Reader.load(train_reader(read_recipe(tmp_path / "recipe.toml", tmp_path), tmp_path / "run", CPU), CPU)
    assert {r.id: r.default for r in reader.relations} == {"P19": True, "P20": False, "fled": True}
