"""Matches the links of step 4 per mention. A link is represented as the triple (mention, "kb_id", id)."""

from qa4ie.evaluation.labels import Labels
from qa4ie.evaluation.matches import GoldTriple, MatchResults, Prediction
from qa4ie.evaluation.outputs import DocumentPredictions

_RELATION = "kb_id"


def match_links(labels: Labels, output: DocumentPredictions) -> MatchResults:
    """Match predicted links to gold links. Recall includes gold entities that are not in the knowledge base."""
    document = labels.document
    text, (labelled_start, labelled_end) = document.text, document.labelled_span or (0, len(document.text))
    gold_spans = {span for spans in labels.spans for span in spans}
    gold_links = {
        (span, entity.kb_id)
        for entity, spans in zip(document.entities, labels.spans, strict=True)
        if entity.kb_id
        for span in spans
    }
    predicted_spans = {span for entity in output.entities for span in entity.spans}
    predicted_links = {(span, entity.kb_id) for entity in output.entities if entity.kb_id for span in entity.spans}

    matches = MatchResults()
    for span, kb_id in sorted(predicted_links):
        is_correct = (span, kb_id) in gold_links
        # Corpora link names, not common nouns.
        if is_correct or (labelled_start <= span[0] < labelled_end and text[span[0]].isupper()):
            names = text[slice(*span)], _RELATION, kb_id
            matches.predictions.append(
                Prediction(document.id, *names, 1.0, is_correct, "link" if span in gold_spans else "entities")
            )
    for span, kb_id in sorted(gold_links):
        names, confidence = (text[slice(*span)], _RELATION, kb_id), 1.0 if (span, kb_id) in predicted_links else None
        matches.gold.append(
            GoldTriple(document.id, *names, confidence, "link" if span in predicted_spans else "entities")
        )
    return matches
