import gzip
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from qa4ie_model.training.synthetic import generate_rows, rows
from qa4ie_model.training.synthetic.template_parser import load_groups
from qa4ie_model.training.synthetic.verbs import VerbPhrase

Row = dict[str, Any]

BIRTH = "@predicate person | traits shared | facts S P19 city, S P569 bornyear\nwas born in {city}< in {bornyear}>\n"
NOUN = "@noun person\n{S}\n"


@pytest.fixture(scope="module")
def kb_path(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("kb") / "kb.jsonl.gz"
    entries = [
        {"id": f"c{index}", "label": f"Testville{index}", "type": "LOC", "classes": ["Q515"]} for index in range(100)
    ]
    entries += [{"id": "p", "label": "Ada Brenner", "type": "PER"}, {"id": "x", "label": "untyped"}]
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, entries)).encode()))
    return path


@pytest.fixture(scope="module")
def sample(kb_path: Path) -> list[Row]:
    return list(generate_rows(kb_path, 3000, seed=1))


@pytest.fixture
def generate_from_templates(kb_path: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Any:
    """Generate from the given templates instead of the shipped ones."""

    def generate_from_templates(templates: str) -> list[Row]:
        (tmp_path / "only.txt").write_text(templates, encoding="utf-8")
        monkeypatch.setattr(rows, "load_groups", lambda: load_groups(tmp_path))
        return list(generate_rows(kb_path, 30, seed=0))

    return generate_from_templates


def get_entity_name(row: Row, entity: int) -> str:
    mention = row["entities"][entity]["mentions"][0]
    return " ".join(row["text"][start:end] for start, end in zip(mention[::2], mention[1::2], strict=True))


def test_rows_are_deterministic_per_seed(kb_path: Path, sample: list[Row]) -> None:
    assert list(generate_rows(kb_path, 50, seed=1)) == sample[:50]
    assert [row["text"] for row in generate_rows(kb_path, 50, seed=2)] != [row["text"] for row in sample[:50]]


def test_mentions_are_whole_words_and_do_not_overlap(sample: list[Row]) -> None:
    for row in sample:
        text = f"{row['text']} "
        spans = sorted(mention[:2] for entity in row["entities"] for mention in entity["mentions"])
        for (start, end), following in zip(spans, [*spans[1:], [len(text)]], strict=False):
            assert start < end <= following[0], row
            assert text[start:end] == text[start:end].strip(), row
            assert not text[start - 1].isalnum() and not text[end].isalnum(), row


def test_no_markup_or_stray_punctuation_is_left(sample: list[Row]) -> None:
    for row in sample:
        assert not re.search(r"[\[\]{}<>]|::|  | ,|,[,.?]|\.\.", row["text"]), row["text"]


def test_every_number_is_inside_a_mention(sample: list[Row]) -> None:
    for row in sample:
        spans = [mention for entity in row["entities"] for mention in entity["mentions"]]
        for digit in re.finditer(r"\d", row["text"]):
            assert any(span[0] <= digit.start() < span[1] for span in spans), row["text"]


def test_evidence_mentions_subject_and_object(sample: list[Row]) -> None:
    for row in sample:
        for triple in row["triples"]:
            assert triple["subject"] != triple["object"]
            for entity in (triple["subject"], triple["object"]):
                mentions = row["entities"][entity]["mentions"]
                assert any(start <= m[0] and m[-1] <= end for m in mentions for start, end in triple["evidence"]), row


def test_rows_vary_and_use_the_knowledge_base(sample: list[Row]) -> None:
    assert len({triple["relation"] for row in sample for triple in row["triples"]}) >= 70
    assert Counter(row["kind"] for row in sample).keys() >= {"denial", "question", "plan", "rumour", "word-sequence"}
    assert any("Testville" in row["text"] for row in sample)


def test_founder_makes_employer_relation_non_exhaustive(sample: list[Row]) -> None:
    founded = [row for row in sample if any(triple["relation"] == "P112" for triple in row["triples"])]
    assert founded
    assert not any("P108" in row["exhaustive"] for row in founded)


@pytest.mark.parametrize("frame", ["{claim.negclause}.", "{claim.question}?", "{S} is rumoured to {claim.inf}."])
def test_unasserted_clause_gives_no_triple(generate_from_templates: Any, frame: str) -> None:
    for row in generate_from_templates(f"{BIRTH}{NOUN}@sentence person\n{frame}"):
        assert row["triples"] == []
        assert "P19" in row["exhaustive"]
        assert [entity["type"] for entity in row["entities"]] == ["PER", "LOC"]


def test_correction_labels_only_true_answer(generate_from_templates: Any) -> None:
    for row in generate_from_templates(
        f"{BIRTH}{NOUN}@sentence person\n{{claim.negclause}}. // Instead, {{truth.clause}}."
    ):
        (triple,) = row["triples"]
        assert row["text"].endswith(f"{get_entity_name(row, triple['object'])}.")
        uses_pronoun = len(row["entities"][triple["subject"]]["mentions"]) == 1
        assert len(triple["evidence"]) == (2 if uses_pronoun else 1)


def test_shared_surname_is_fragment_of_both_mentions(generate_from_templates: Any) -> None:
    for row in generate_from_templates("@sentence person\n{couple} married. => couple P26 couple"):
        first, second = (entity["mentions"][0] for entity in row["entities"][:2])
        assert len(first) == 4
        assert get_entity_name(row, 1).endswith(row["text"][first[2] : first[3]])
        assert first[3] == second[1]


def test_held_out_templates_are_excluded_from_training(
    kb_path: Path, generate_from_templates: Any, tmp_path: Path
) -> None:
    training = generate_from_templates(
        "@sentence person\n" + "\n".join(f"{{S}} said word{index}." for index in range(60))
    )
    validation = list(generate_rows(kb_path, 30, seed=0, held_out=True))
    held_out = {template.text[9:-1] for template in load_groups(tmp_path)[0].templates if template.held_out}
    assert held_out.isdisjoint(word for row in training for word in re.findall(r"word\d+", row["text"]))
    assert held_out >= {word for row in validation for word in re.findall(r"word\d+", row["text"])}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("was born in {planet}", "unknown slot"),
        ("was [born in {city}", "unbalanced"),
        ("zorbled in {city}", "must begin with a verb"),
        ("was born in {city} => S P19 country", "lacks"),
    ],
)
def test_invalid_template_error_has_line_number(tmp_path: Path, line: str, message: str) -> None:
    (tmp_path / "bad.txt").write_text(f"@predicate person\n{line}", encoding="utf-8")
    with pytest.raises(ValueError, match=f"bad.txt:2: .*{message}"):
        load_groups(tmp_path)


def test_verb_phrases_inflect() -> None:
    studied = VerbPhrase.parse("studied at Yale", "it")
    assert (studied.auxiliary, studied.after_auxiliary) == ("did", "study at Yale")
    assert studied.infinitive == "have studied at Yale"
    assert VerbPhrase.parse("has worked there", "we").never_form == "have never worked there"
    assert VerbPhrase.parse("has offices", "it").auxiliary == "does"


def test_isolated_location_has_unanswerable_containment_queries(sample: list[Row]) -> None:
    queries = [(row, query["subject"]) for row in sample for query in row["unanswerable"]]
    assert len(queries) > 100
    for row, location in queries:
        assert row["entities"][location]["type"] == "LOC"
        assert not any(t["subject"] == location and t["relation"] in ("P17", "P131") for t in row["triples"])
