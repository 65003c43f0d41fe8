import pickle
from itertools import count, islice

import pytest
import spacy
from spacy.tokens import DocBin

import qa4ie
import qa4ie.integrations.spacy

TEXT = "🎉 Marie Curie was born in Warsaw. Ada Brenner works for Siemens."


def get_spans(doc):
    return [(span.text, span.label_, span.kb_id_) for span in doc.ents]


def create_pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("qa4ie", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return create_pipeline()


def test_component_sets_entities_and_triples(nlp, extractor):
    doc = nlp(TEXT)

    assert {("Warsaw", "LOC", "Q270"), ("Ada Brenner", "PER", "")} <= set(get_spans(doc))
    assert doc._.triples == extractor.extract(TEXT).triples != []
    assert doc._.qa4ie.entities == extractor.extract(TEXT).entities
    assert nlp.make_doc(TEXT)._.triples == nlp("")._.triples == []


def test_pipe_is_lazy_and_keeps_order_and_context(nlp):
    texts = ((f"Ada Brenner was born in {1900 + index}.", index) for index in count())

    for doc, index in islice(nlp.pipe(texts, as_tuples=True), 5):
        assert doc._.triples[0].object.value == str(1900 + index)


def test_existing_entities_are_used_when_asked(extractor):
    nlp = create_pipeline(use_existing_entities=True)
    patterns = [{"label": "PERSON", "pattern": "Marie Curie"}, {"label": "CITY", "pattern": "Warsaw"}]
    nlp.add_pipe("entity_ruler", before="qa4ie").add_patterns(patterns)

    doc = nlp(TEXT)

    assert get_spans(doc) == [("Marie Curie", "PERSON", "Q7186"), ("Warsaw", "CITY", "Q270")]
    assert {triple.subject.name for triple in doc._.triples} == {"Marie Curie"}


def test_document_date_is_passed(nlp):
    doc = nlp.make_doc(TEXT)
    doc._.qa4ie_date = "2024-03-05"

    assert nlp(doc)._.qa4ie.date == "2024-03-05"


def test_pipeline_survives_to_disk_and_pickle(tmp_path, catalogue_path):
    relations = ["P108", {"id": "home", "label": "home", "question": "Where does {subject} live?"}]
    nlp = create_pipeline(relations=relations, knowledge_base=str(catalogue_path))
    nlp.to_disk(tmp_path / "pipeline")
    text = "Iva Kral was born in Brno. She works for Verro Glass."

    for restored in spacy.load(tmp_path / "pipeline"), pickle.loads(pickle.dumps(nlp)):
        doc = restored(text)

        assert doc._.triples == nlp(text)._.triples
        assert {triple.relation.id for triple in doc._.triples} - {"home"} == {"P108"}
        assert ("Verro Glass", "ORG", "F1") in get_spans(doc)


def test_annotations_survive_doc_bin(nlp):
    doc = nlp(TEXT)

    [restored] = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(nlp.vocab)

    assert (get_spans(restored), restored._.triples) == (get_spans(doc), doc._.triples)


def test_invalid_setting_fails_when_the_component_is_added():
    with pytest.raises(qa4ie.InputError, match="'plase of birth' is not known"):
        create_pipeline(relations=["plase of birth"])
