import numpy as np
import pytest

from qa4ie_model.entities import MAX_STEP, NAME_TYPES, TAG_COUNT, get_mention_text
from qa4ie_model.inference.encoded import EncodedText, decode_mentions

TAGS = {"O": 0, "B": 1, "I": 1 + len(NAME_TYPES)}


@pytest.mark.parametrize(
    ("string", "tags", "names"),
    [
        ("Agnes of Merania left", "BIBO", ["Agnes of Merania"]),
        ("Pliny the Elder", "BIB", ["Pliny the Elder"]),
        ("Agnes of Merania left", "BOBO", ["Agnes", "Merania"]),
        ("Polish Ada Brenner", "BBI", ["Polish", "Ada Brenner"]),
    ],
)
def test_name_ending_in_connector_word_merges_with_next_name(vocabulary, string, tags, names):
    one_hot_tags = np.eye(TAG_COUNT, dtype="f4")[[TAGS[tag] for tag in tags]]
    steps = np.zeros((len(tags), 1 + MAX_STEP), "f4")
    mentions = decode_mentions(EncodedText(vocabulary.tokenize_text(string), [], [], one_hot_tags, steps))
    assert [get_mention_text(string, entity.mentions[0]) for entity in mentions] == names
