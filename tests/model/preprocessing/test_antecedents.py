from unittest.mock import patch

import pytest

from qa4ie_model.entities import get_mention_text
from qa4ie_model.inference.encoded import decode_mentions
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.relations import Question
from qa4ie_model.training.validation import query_all_relations

FILLER = "The weather was mild that year, and the harvest came in early. " * 90


def get_last_antecedent(reader, text):
    encoded = reader.encode(text)
    return " ".join(encoded.text.words[index] for index in encoded.windows[-1].antecedent)


@pytest.mark.parametrize(
    ("opening", "ending", "antecedent"),
    [
        ("Mia Lund is a chemist. She married Tom Okafor. ", "She was born in Porto.", "Mia Lund is a chemist ."),
        ("Mia Lund is a chemist. ", "Porto is a port.", ""),
        ("Quillon Mills Ltd makes paper. ", "We are based in Leeds.", "Quillon Mills Ltd makes paper ."),
        ("Quillon Mills Ltd makes paper. ", "The company is based in Leeds.", "Quillon Mills Ltd makes paper ."),
        ("Blue Harbour is a 1999 drama film. ", "The film stars Mia Lund.", "Blue Harbour is a 1999 drama film ."),
        ("Blue Harbour is a 1999 drama film. ", "Red Sky is a short film. The film stars Mia Lund.", ""),
        ("Quillon Mills Ltd makes paper. ", 'A farmer said: "We are based in Leeds."', ""),
        (
            'Filed with Companies House. Tessel Inc (the "Company") makes paper. ',
            "The Company is based in Leeds.",
            'Tessel Inc ( the " Company " ) makes paper .',
        ),
    ],
)
def test_window_is_prefixed_with_antecedent_sentence(reader, opening, ending, antecedent):
    assert get_last_antecedent(reader, opening + FILLER + ending) == antecedent


def test_distant_pronoun_gives_triple_with_both_evidence_sentences(reader):
    text = "Mia Lund is a chemist. " + FILLER + "She was born in Porto."
    encoded = reader.encode(text)
    entities = reader.merge_mentions(encoded, decode_mentions(encoded))
    (answer,) = [a for a in query_all_relations(reader, encoded, entities, reader.threshold) if a.relation == "P19"]
    assert [get_mention_text(text, entities[end].mentions[0]) for end in (answer.subject, answer.object)] == [
        "Mia Lund",
        "Porto",
    ]
    assert {"Mia Lund is a chemist.", "She was born in Porto."} <= {text[a:b] for a, b in answer.evidence}


def test_question_resolves_pronoun_and_skips_windows_without_subject(reader):
    text = "Mia Lund is a chemist. " + FILLER + "She criticised Tom Okafor."
    encoded = reader.encode(text)
    entities = reader.merge_mentions(encoded, decode_mentions(encoded))
    with patch.object(reader._runtime, "run", wraps=reader._runtime.run) as run:
        answers = reader.ask(encoded, entities, [0], [Question("r", "critic", "Whom did {subject} criticise?")], 0.5)
    assert [get_mention_text(text, entities[answer.object].mentions[0]) for answer in answers] == ["Tom Okafor"]
    assert [call.args[0] for call in run.call_args_list].count(Program.ENCODE) == 2 < len(encoded.windows)
