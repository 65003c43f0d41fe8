from qa4ie_model.data.corpus import parse_document
from qa4ie_model.modeling.calibration import Calibration
from qa4ie_model.relations import Question
from qa4ie_model.training.zero_shot import tune_question_bias


def test_question_bias_is_tuned_without_gold_object(reader):
    def make_row(text, answer):
        spans = [0, 11], [text.index(answer), text.index(answer) + len(answer)]
        triple = {"subject": 0, "relation": "born", "object": 1}
        return parse_document({"text": text, "entities": [{"mentions": [s]} for s in spans], "triples": [triple]})

    # Given as an entity, half of a name would be a correct answer too.
    rows = [make_row("Ada Brenner was born in Leeds.", "Leeds"), make_row("Ada Brenner was born in New Delhi.", "New")]
    zero_shot_questions = {"born": Question("born", "place of birth", "Where was {subject} born?")}
    assert tune_question_bias(Calibration(), reader, rows[:1], zero_shot_questions)[1] == 1
    assert tune_question_bias(Calibration(), reader, rows[1:], zero_shot_questions)[1] == 0
