from pathlib import Path

import pytest

EXPECTED_OUTPUTS = {
    "spacy_pipeline.py": "Marie Curie | place of birth | Warsaw",
    "langchain_graph.py": "Ada Brenner WORKS_AT Siemens",
    "llama_index_graph.py": "Marie Curie PLACE_OF_BIRTH Warsaw Marie Curie was born in Warsaw.",
    "mcp_client.py": "Marie Curie | place of birth | Warsaw",
    "tables_and_graphs.py": "['Marie Curie', 'Warsaw', 'Ada Brenner']",
}
MISSING_EXTRAS_SCRIPT = """
import sys
import qa4ie

sys.modules.update(dict.fromkeys(["langchain_core", "llama_index", "networkx", "pandas"]))
for statement in sys.argv[1:]:
    try:
        exec(statement)
    except ImportError as error:
        print(error)
"""


@pytest.mark.parametrize("name", sorted(path.name for path in (Path(__file__).parents[3] / "examples").glob("*.py")))
def test_example_runs(run_python, name):
    assert EXPECTED_OUTPUTS[name] in run_python(f"examples/{name}")


def test_missing_library_error_names_its_extra(run_python):
    statements = {
        "langchain": "import qa4ie.integrations.langchain",
        "llama-index": "import qa4ie.integrations.llama_index",
        "pandas": "qa4ie.to_pandas([])",
        "networkx": "qa4ie.to_networkx([])",
    }

    messages = run_python("-c", MISSING_EXTRAS_SCRIPT, *statements.values()).splitlines()

    assert [extra for extra, message in zip(statements, messages, strict=True) if f"[{extra}]" not in message] == []


def test_other_spacy_pipelines_do_not_import_the_extractor(run_python):
    script = "import spacy, sys; print(spacy.blank('en').has_factory('qa4ie'), 'qa4ie.extractor' in sys.modules)"

    assert run_python("-c", script) == "True False\n"
