import json

from qa4ie.tools.train_linker import read_examples, read_noun_phrases


def test_examples_contain_predicted_types_and_facts(pipeline, tmp_path):
    entities = [{"kb_id": "Q7186", "mentions": [[0, 11]]}, {"mentions": [[24, 30]]}]
    path = tmp_path / "people.jsonl"
    path.write_text(json.dumps({"text": "Marie Curie was born in Warsaw.", "entities": entities}))
    (example,) = read_examples(pipeline, [path])
    assert [(e.type, e.names) for e in example.entities[:2]] == [("PER", ("Marie Curie",)), ("LOC", ("Warsaw",))]
    assert (0, "P19", 1) in example.facts
    assert (example.ids, example.collection) == ({0: "Q7186", 1: None}, "people")


def test_noun_phrase_labels_are_aligned_with_tagged_names(pipeline, tmp_path):
    path = tmp_path / "phrases.jsonl"
    text = "Ada Brenner was born in the Netherlands."
    path.write_text(json.dumps({"text": text, "entities": [{"kb_id": "Q55", "mentions": [[24, 39]]}]}))
    (example,) = read_noun_phrases(pipeline, path)
    assert {example.entities[index].names: id_ for index, id_ in example.ids.items()} == {("Netherlands",): "Q55"}
