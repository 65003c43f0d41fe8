"""`qa4ie benchmark build`, on dumps and on labelled documents."""

import bz2
import gzip
import json
import lzma
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest

from qa4ie.tools.dataset_builder.datasets import assign_split, get_length_category
from qa4ie.tools.dataset_builder.staging import stage_directory
from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.entities import get_mention_text
from tests.service.tools.dataset_builder.factories import (
    CITY,
    HUMAN,
    XSD,
    make_date_statement,
    make_item,
    make_item_statement,
    make_page,
    make_statement,
    make_triple,
    write_dumps,
)

ADA = """{{Infobox person|death_place=[[Kyoto]]}}
'''Ada Brenner''' (born March 4, 1950 in [[Leeds]]) is a [[physicist]] from [[England]], and the daughter of
Tom and Ines Brenner. She left Leeds for [[Porto]] with [[Raj Patel]], won the Lund Prize and died in 2020.
Her id is X7.
"""
PAGES = [
    make_page("Ada Brenner (physicist)", "An older revision.", ADA),
    make_page("Leeds", "#REDIRECT [[Elsewhere]] England", redirect=True),
    make_page("Leeds", "A talk page on England.", namespace=1),
    make_page("Porto", "'''Porto''' has 231,800 people."),
    make_page("Raj Patel", "'''Raj Patel''' was born in Leeds."),
    make_page("Not in Wikidata", "Leeds."),
]
ITEMS = [
    make_item(
        "Q1",
        "Ada Brenner",
        "Ada Brenner (physicist)",
        P31=make_item_statement(HUMAN),  # not in the text
        P19=[make_item_statement("Q10"), make_item_statement("Q11", "deprecated")],
        P20=make_item_statement("Q12"),  # only in the infobox
        P22=make_item_statement("Q13"),
        P27=make_item_statement("Q16"),  # not in the text, where DBpedia's is
        P106=make_item_statement("Q14"),
        P551=[make_item_statement("Q11"), make_item_statement("Q12")],
        P569=make_date_statement("+1950-03-04"),
        P570=make_date_statement("+2020-01-01", precision=9),
        P214=make_statement("X7", "external-id"),
        P373=make_statement("Ada Brenner", "string"),
        P40={"mainsnak": {"snaktype": "novalue", "datatype": "wikibase-item"}, "rank": "normal"},
    ),
    make_item("Q10", "Leeds", "Leeds", P31=make_item_statement(CITY), P17=make_item_statement("Q17")),
    make_item(
        "Q11",
        "Porto",
        "Porto",
        P31=make_item_statement(CITY),
        P1082=make_statement({"amount": "+231800", "unit": "1"}, "quantity"),
    ),
    make_item("Q12", "Kyoto"),
    make_item("Q13", "Tom Brenner"),
    make_item("Q14", "physicist"),
    make_item("Q15", "Raj Patel", "Raj Patel", P31=make_item_statement(HUMAN)),
    make_item("Q16", "United Kingdom"),
    make_item("Q17", "England", "England"),
    make_item("P22", "male parent"),
]
TRIPLES = [
    "# started\n",
    *(
        make_triple("Ada_Brenner_%28physicist%29", predicate, object_)
        for predicate, object_ in [
            ("spouse", "Raj_Patel"),
            ("spouse", "Raj_Patel"),
            ("spouse", "Ada_Brenner__1"),
            ("nationality", "England"),
            ("birthDate", f'"1950-03-04"^^<{XSD}date>'),  # repeats Wikidata
            ("birthPlace", "England"),  # contradicts it
            ("residence", "Porto"),  # one of Wikidata's two
            ("award", "Lund_Prize"),
            ("award", "Moreau_Medal"),
            ("motto", '"Porto"@pt'),
            ("knownFor", "Lund_Prize"),
        ]
    ),
    make_triple("Raj_Patel", "birthPlace", "Leeds"),  # ignored: no triple of this article survives clipping
]


@pytest.fixture
def dumps(tmp_path):
    return write_dumps(tmp_path / "dumps", PAGES, ITEMS, TRIPLES)


def load_rows(name="all.jsonl"):
    return {row.id: row for row in read_corpus(Path("out", name))}


def list_answers(row, field="triples"):
    return sorted(
        (t.relation, *(get_mention_text(row.text, mention) for mention in row.entities[t.object].mentions))
        for t in getattr(row, field)
    )


def read_directory(directory):
    return {
        str(path.relative_to(directory)): path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()
    }


def parse_markdown_table(out):
    lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in out.splitlines() if "|" in line)
    return {first: rest for first, *rest in lines}


def test_the_three_dumps_are_joined_clipped_and_distilled(build, dumps):
    run = build(*dumps)
    (ada,) = load_rows().values()
    assert list_answers(ada) == [
        ("P106", "physicist"),
        ("P19", "Leeds", "Leeds"),
        ("P22", "Tom Brenner"),
        ("P26", "Raj Patel"),
        ("P27", "England"),
        ("P569", "March 4, 1950"),
        ("P570", "2020"),
    ]
    assert list_answers(ada, "uncertain") == [("P166", "Lund Prize"), ("P551", "Porto")]
    subject = ada.entities[ada.subject]
    assert (subject.kb_id, subject.type, len(subject.mentions)) == ("Q1", "PER", 2)
    assert {(e.kb_id, e.type) for e in ada.entities} >= {("Q15", "PER"), ("Q14", "VALUE"), (None, "TIME")}

    counts = parse_markdown_table(run.out)
    steps = "matched by title", "after clipping", "with DBpedia", "after distilling"
    assert [counts[step] for step in steps] == [["3", "14"], ["2", "6"], ["2", "8"], ["1", "7"]]
    assert counts["Seq S"][-3:] == ["7", "1", "14.29"]
    assert counts["Span total"][0] == "0"
    assert Path("out/statistics.md").read_text() == run.out
    relations = Path("out/relations.tsv").read_text().splitlines()
    assert {"P22\tmale parent\tPER\tPER LOC\t1", "P19\tplace of birth\tPER\tLOC\t1"} < set(relations)


def test_rules_and_relation_map_are_configurable(build, dumps):
    Path("map.csv").write_bytes(b"\xef\xbb\xbfDBpedia,Wikidata\r\ndbo:knownFor,P800\r\n")
    build(*dumps, "--relation-map", "map.csv", "--keep-multiple", "--min-triples", 1, "--max-spread", 3)
    ada, porto = load_rows().values()
    assert {t.relation for t in ada.triples} == {"P19", "P106", "P551", "P569", "P570", "P800"}
    assert list_answers(porto) == [("P1082", "231,800")]


def test_articles_are_partitioned_by_length_and_answer_type(build, tmp_path):
    texts = {
        f"{kind}{length}": f"{names} " + "word " * word_count
        for kind, names in [("Span", "Tom Brenner"), ("Seq", "Tom and Ines Brenner")]
        for length, word_count in [("S", 10), ("M", 500), ("L", 900)]
    }
    items = [
        make_item("Q99", "Tom Brenner"),
        *(make_item(f"Q{index}", t, t, P22=make_item_statement("Q99")) for index, t in enumerate(texts, 1)),
    ]
    build(*write_dumps(tmp_path / "dumps", [make_page(*pair) for pair in texts.items()], items), "--min-triples", 1)
    ids_by_dataset = {
        directory.name: {
            row.id for file in directory.iterdir() for row in read_corpus(file) if assign_split(row.text) == file.stem
        }
        for directory in Path("out").glob("*-?")
    }
    assert ids_by_dataset == {f"span-{index.lower()}": {f"Span{index}"} for index in "SML"} | {
        f"seq-{index.lower()}": {f"Span{index}", f"Seq{index}"} for index in "SML"
    }


def test_length_categories_and_split_ratios_match_the_paper():
    assert [get_length_category("word " * index) for index in (399, 400, 700, 701)] == ["s", "m", "m", "l"]
    splits = Counter(assign_split(f"Article {index}") for index in range(11_000))
    assert splits == pytest.approx({"train": 5000, "dev": 1000, "test": 5000}, abs=120)


@pytest.mark.parametrize(
    ("suffix", "compress"), [(".gz", gzip.compress), (".BZ2", bz2.compress), (".xz", lzma.compress)]
)
def test_compression_bom_and_crlf_do_not_change_the_output(build, dumps, suffix, compress):
    for path in dumps[1::2]:
        content = b"\xef\xbb\xbf" + Path(path).read_bytes().replace(b"\n", b"\r\n")
        Path(path + suffix).write_bytes(compress(content[:100]) + compress(content[100:]))  # a multistream dump
    build(*dumps, out="clean")
    saved = [option if option.startswith("--") else option + suffix for option in dumps]
    assert build(*saved, *saved).code == 0  # and each given twice
    assert read_directory("out") == read_directory("clean")


@pytest.mark.parametrize(
    ("option", "name", "content", "expected_message"),
    [
        ("--wikipedia", "absent.xml", None, "absent.xml: No such file"),
        ("--wikipedia", "cut.xml", f"<mediawiki>{PAGES[0]}<page>".encode(), "cut.xml is not a valid Wikipedia XML"),
        ("--wikipedia", "page.html", b"<html></html>", "page.html contains no Wikipedia articles"),
        ("--wikipedia", "cut.xml.bz2", bz2.compress(b"<mediawiki>")[:-9], "Cannot read cut.xml.bz2"),
        ("--wikidata", "packed.json", gzip.compress(b"[]"), "its name must end in .gz"),
        ("--wikidata", "empty.json", b"", "empty.json contains no Wikidata entities"),
        ("--wikidata", "words.json", b"Leeds", "words.json: The file is not JSON"),
        ("--wikidata", "rows.json", b'{"id": "Q1", "label": "Ada"}', "rows.json, line 1: not a Wikidata entity"),
        ("--wikidata", "odd.json", json.dumps(make_item("Q1", "A", "A", P1=[{}])).encode(), "line 1: incomplete"),
        ("--dbpedia", "bad.nt", f"{TRIPLES[1]}Leeds\n".encode(), "bad.nt, line 2: invalid N-Triples"),
        ("--relation-map", "map.tsv", b"spouse\thusband", "map.tsv, line 1: expected a DBpedia relation"),
        ("--relation-map", "map.tsv", b"spouse P26\nspouse P22", "line 2: spouse is already mapped to P26"),
        ("--min-triples", "8", None, "No document has 8 or more triples"),
        ("--relation-map", "absent.tsv", None, "Cannot read absent.tsv"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_invalid_input_prints_one_error_line_and_leaves_no_files(
    build, dumps, tmp_path, option, name, content, expected_message
):
    if content is not None:
        Path(name).write_bytes(content)
    before = set(tmp_path.iterdir())
    run = build(*dumps, option, name)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert expected_message in run.err
    assert set(tmp_path.iterdir()) == before


def test_skip_bad_rows_reports_each_invalid_line_once(build, dumps):
    build(*dumps, out="clean")
    Path(dumps[-1]).write_text("Leeds\n" + "".join(TRIPLES))
    run = build(*dumps, "--skip-bad-rows")
    assert run.err.count("line 1: skipped") == 1
    assert read_directory("out") == read_directory("clean")


def test_locked_or_non_empty_directory_is_not_overwritten(build, dumps):
    Path("out").mkdir()
    with stage_directory(Path("out")) as directory:
        (directory / "mine").write_text("kept")
        assert "Another build" in build(*dumps).err
    assert "already exists" in build(*dumps).err
    assert read_directory("out") == {"mine": b"kept"}


def test_files_left_by_a_killed_build_are_deleted(build, dumps, tmp_path):
    Path(".out.building/scratch/result").mkdir(parents=True)
    Path(".out.building/scratch/result/half.jsonl").write_text("{")
    assert build(*dumps).code == 0
    assert "half.jsonl" not in read_directory("out")
    assert {path.name for path in tmp_path.iterdir()} == {"dumps", "out"}


def test_dumps_are_streamed_in_bounded_memory(build, dumps, tmp_path):
    build(*dumps, out="first")  # for its imports
    names = {
        f"Q{index}": f"{index}{'x' * 20_000}" for index in range(1, 200)
    }  # four megabytes in each dump, and in the result
    options = write_dumps(
        tmp_path / "large",
        [make_page(id_, name) for id_, name in names.items()],
        [make_item(id_, id_, id_, P1477=make_statement(name, "string")) for id_, name in names.items()],
        [make_triple(id_, "motto", f'"{name}"') for id_, name in names.items()],
    )
    tracemalloc.start()
    try:
        run = build(*options, "--min-triples", 2)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert parse_markdown_table(run.out)["Span S"][0] == "199"
    assert peak < 3_000_000


FOUNDERS = {
    "title": "Quillon",
    "sents": [["Ada", "and", "Tom", "founded", "Quillon", "in", "Leeds", "."], ["Ada", "is", "from", "Leeds", "."]],
    "vertexSet": [
        [{"sent_id": sentence, "pos": [word, word + 1], "type": type_} for sentence, word in positions]
        for type_, positions in [
            ("PER", [(0, 0), (1, 0)]),
            ("PER", [(0, 2)]),
            ("ORG", [(0, 4)]),
            ("LOC", [(0, 6), (1, 3)]),
        ]
    ],
    "labels": [
        {"h": h, "r": r, "t": t}
        for h, r, t in [(2, "P112", 0), (2, "P112", 1), (2, "P740", 3), (0, "P19", 3), (0, "P19", 3)]
    ],
}


def test_documents_produce_one_row_per_subject(build):
    Path("docred.json").write_text(json.dumps([FOUNDERS]))
    assert "No document has 3 or more" in build("docred.json", "--min-triples", 3).err
    build("docred.json", "--min-triples", 2)
    ada, quillon = load_rows().values()
    assert (ada.id, ada.subject, list_answers(ada)) == ("Quillon#0", 0, [("P19", "Leeds", "Leeds")])
    assert (quillon.subject, list_answers(quillon)) == (2, [("P740", "Leeds", "Leeds")])
    # The founders are clipped, and must not count as wrong answers.
    assert list_answers(quillon, "uncertain") == [("P112", "Ada", "Ada"), ("P112", "Tom")]
    assert quillon.exhaustive == {"P19", "P740"}
    assert load_rows(f"span-s/{assign_split(ada.text)}.jsonl") == load_rows()

    build("docred.json", "--min-triples", 2, "--keep-multiple", out="more")
    assert [len(row.triples) for row in read_corpus(Path("more/all.jsonl"))] == [1, 3]


def test_clipping_the_only_exhaustive_relation_does_not_make_the_others_exhaustive(build):
    row = {
        "text": "Quillon: Ada, Tom.",
        "entities": [{"mentions": [span]} for span in ([0, 7], [9, 12], [14, 17])],
        "triples": [{"subject": 0, "relation": r, "object": o} for r, o in [("P112", 1), ("P112", 2), ("P169", 1)]],
        "exhaustive": ["P112"],
    }
    Path("rows.jsonl").write_text(json.dumps(row))
    build("rows.jsonl", "--min-triples", 1)
    assert json.loads(Path("out/all.jsonl").read_text())["exhaustive"] == []


def test_rebuilding_from_output_rows_is_idempotent(build, dumps):
    build(*dumps, out="first")
    build("first/all.jsonl")
    assert Path("out/all.jsonl").read_bytes() == Path("first/all.jsonl").read_bytes()


def test_dumps_and_documents_are_mutually_exclusive(build, dumps):
    assert "not both" in build("docred.json", *dumps).err
    assert "both --wikipedia and --wikidata" in build(*dumps[:2]).err
