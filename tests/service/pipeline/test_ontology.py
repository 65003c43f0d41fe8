import pytest

from qa4ie.pipeline.ontology import Ontology
from qa4ie.schemas.relations import CustomRelation
from qa4ie_model.errors import ModelError
from qa4ie_model.relations import EVENT_PREFIX

ADVISER = CustomRelation("adviser", "doctoral 'adviser'", "Who advised {subject}?", ("PER",), ("PER", "ORG"), False)


def test_version_equals_that_of_release_0_1(pipeline):
    ontology = Ontology.from_reader_directory(None)
    assert ontology.version == pipeline.ontology.version
    ontology = Ontology([r for r in ontology.relations.values() if not r.id.startswith(EVENT_PREFIX)], 0.5)
    assert ontology.version == "4b7685d62add"
    assert ontology.with_saved([ADVISER]).version == "929c1b455748"


@pytest.mark.parametrize(("saved", "expected"), [([], "2e38e77b22c3"), ([ADVISER], "e52f920ce2fa")])
def test_version_of_zero_or_one_relation_equals_that_of_release_0_1(saved, expected):
    assert Ontology([], 0.5, saved).version == expected


@pytest.mark.parametrize("content", ['{"format": 1}', "[]", "{"])
def test_invalid_reader_config_raises_model_error(tmp_path, content):
    (tmp_path / "reader.json").write_text(content)
    with pytest.raises(ModelError, match=tmp_path.name):
        Ontology.from_reader_directory(tmp_path)
