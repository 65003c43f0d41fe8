from qa4ie_model.data.corpus import parse_document
from qa4ie_model.entities import get_mention_text
from qa4ie_model.queries import Answer
from qa4ie_model.training.missing_labels import add_missing_labels


def test_score_bias_labels_known_answers_for_top_subject_and_skips_labelled_relations():
    text = "Ada, a chemist and hero, met Tom in Leeds."
    document = parse_document({"text": text, "entities": [{"mentions": [s]} for s in ([0, 3], [29, 32], [36, 41])]})
    chemist, hero = ((7, 14),), ((19, 23),)
    predictions = [
        (0, "P19", 2, -1),
        (0, "P937", 2, -1),
        (0, "P106", hero, -1),
        (0, "P106", chemist, -3),
        (1, "P106", chemist, -3.2),
    ]
    answers = [Answer(*answer, 0.1, ((0, len(text)),)) for answer in predictions]

    labelled = add_missing_labels(document, answers, {"P19"}, {("P106", "chemist")}, score_bias=2.5)

    def get_triple_texts(triples):
        return {
            (t.subject, t.relation, get_mention_text(text, labelled.entities[t.object].mentions[0])) for t in triples
        }

    assert get_triple_texts(labelled.triples) == {(0, "P937", "Leeds"), (0, "P106", "chemist")}
    assert get_triple_texts(labelled.uncertain) == {(0, "P106", "hero")}
