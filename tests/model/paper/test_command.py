import json
import sys

import pytest

from qa4ie.cli import main


@pytest.fixture
def run_train(tmp_path, monkeypatch, capfd):
    """Runs the command in this process. Returns its exit code and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["qa4ie", "train", "--out", "run", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, capfd.readouterr().err

    return run


def test_command_trains_on_corpus_and_squad_files(run_train, biography_corpus, glove, tmp_path):
    questions = [{"question": "Who left?", "answers": [{"text": "Ada", "answer_start": 0}]}]
    squad = {"data": [{"paragraphs": [{"context": "Ada left Leeds.", "qas": questions}]}]}
    (tmp_path / "squad.json").write_text(json.dumps(squad))
    (tmp_path / "custom.jsonl").write_text(biography_corpus.read_text().replace("P19", "P99999"))
    (tmp_path / "relations.tsv").write_text("id\tlabel\nP99999\tcradle\n")
    (tmp_path / "config.toml").write_text("width = 4\nn_filters = 4\n")
    settings = "--config", "config.toml", "--set", "decoder=span", "--epochs", 1, "--relations", "relations.tsv"
    code, stderr = run_train("custom.jsonl", "squad.json", "--architecture", "paper", "--glove", glove, *settings)
    assert code == 0 and "validation exact match" in stderr and "Tuned: threshold" in stderr
    reader_config = json.loads((tmp_path / "run" / "reader" / "reader.json").read_text())
    assert reader_config["config"].items() >= {"width": 4, "decoder": "span", "epochs": 1}.items()
    assert {r["label"] for r in reader_config["relations"]} == {"place of death", "father", "cradle", "asked"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--architecture paper", "needs labelled FILES, and --glove"),
        ("--set width=4", "need --architecture paper"),
        ("--architecture paper --glove absent.txt --from shipped", "takes none of"),
        ("--architecture paper --glove absent.txt", "Cannot read absent.txt"),
    ],
)
def test_incompatible_options_are_rejected(options, message, run_train, biography_corpus):
    code, stderr = run_train(biography_corpus, *options.split())
    assert code != 0 and message in stderr
