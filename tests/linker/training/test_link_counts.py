import gzip
import json

from qa4ie_linker.linker import load_starter_index
from qa4ie_linker.ranking.document import Document
from qa4ie_linker.ranking.id_space import IdSpace
from qa4ie_linker.ranking.link_counts import LinkCounts
from qa4ie_linker.training.examples import Example
from qa4ie_linker.training.link_counts import count_links, count_table_links, list_document_links


def test_document_counts_omit_unlinked_full_names_and_count_each_document_once(parse_markup):
    text, entities = parse_markup("[Warsaw|LOC], [Ada Brenner|PER], [Warsaw|LOC] and [Quillon|ORG]")
    links = list_document_links(Example(text, entities, (), {0: "Q270", 1: None, 2: "Q270", 3: None}))
    assert count_links(links * 2) == {"=warsaw": {"Q270": 2}, "=quillon": {"": 2}}


def test_table_counts_are_summed_by_name_and_add_candidates(tmp_path, parse_markup):
    rows = [
        {"alias": "Phoenix City", "candidates": [["Warsaw", "Q270", 2], ["Elsewhere", "Q99999999", 1]]},
        {"alias": "phoenix city", "candidates": [["Warsaw", "Q270", 1]]},
        {"alias": "Rare", "candidates": [["Warsaw", "Q270", 1]]},
    ]
    path = tmp_path / "counts.jsonl.gz"
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    counts = count_table_links(path, [load_starter_index()])
    assert counts == {"=phoenixcity": {"Q270": 3, "": 1}}

    id_space = IdSpace("wikidata", [load_starter_index()], LinkCounts({}, counts))
    (candidates,) = id_space.find_candidates(Document.build(*parse_markup("[Phoenix City|LOC]")))[0].values()
    assert "Q270" in {candidate.hit.id for candidate in candidates}
