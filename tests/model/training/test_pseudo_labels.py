from qa4ie_model.data.corpus import parse_document
from qa4ie_model.entities import get_mention_text
from qa4ie_model.training.pseudo_labels import add_pseudo_labels
from qa4ie_model.training.recipe import DataSource


def test_pseudo_labels_add_entities_and_remap_pronoun_triple(reader):
    row = {
        "text": "Marie Curie was born in Warsaw, and she worked in Paris.",
        "entities": [
            {"kb_id": "Q7186", "mentions": [[0, 11]]},
            {"kb_id": "Q7186", "mentions": [[36, 39]]},
            {"mentions": [[50, 55]]},
        ],
        "triples": [{"subject": 1, "relation": "P937", "object": 2}],
    }
    document = add_pseudo_labels(parse_document(row), reader, DataSource(path="", pseudo_label_threshold=0.6))
    names = [get_mention_text(document.text, entity.mentions[0]) for entity in document.entities]
    assert names == ["Marie Curie", "Warsaw", "Paris"]
    assert {(0, "P937", 2), (0, "P19", 1)} <= {(t.subject, t.relation, t.object) for t in document.triples}
