from qa4ie.pipeline.starter_notice import StarterNotice
from qa4ie_linker import KnowledgeBase
from qa4ie_linker.index.index import Index
from qa4ie_linker.linker import load_starter_index
from qa4ie_linker.types import Entry

UNLINKED = [{"type": "PER", "kb_id": None}]


def test_only_first_response_with_unlinked_name_has_warning():
    notice, starter = StarterNotice(), KnowledgeBase([load_starter_index()])
    assert notice.take_warnings(starter, [{"type": "PER", "kb_id": "Q7186"}, {"type": "TIME", "kb_id": None}]) == []
    (warning,) = notice.take_warnings(starter, UNLINKED)
    assert warning["code"] == "starter-knowledge-base"
    assert "qa4ie kb pull" in warning["detail"]
    assert notice.take_warnings(starter, UNLINKED) == []


def test_imported_wikidata_source_suppresses_warning():
    imported = Index.in_memory("wikidata", [Entry("Q270", "Warsaw")], catalogue=False)
    assert StarterNotice().take_warnings(KnowledgeBase([load_starter_index(), imported]), UNLINKED) == []
