import json
import re

import pytest

from qa4ie_linker import DocumentEntity, Linker
from qa4ie_linker.importers import FileLayout, read_entries
from qa4ie_linker.importers.row_errors import RowErrors


@pytest.fixture
def linker(tmp_path):
    return Linker(tmp_path / "data")


@pytest.fixture
def add_source(linker, tmp_path):
    """Return a function that imports rows, given as dicts or (id, label) pairs, as a source."""

    def add_source(name, rows, **options):
        path = tmp_path / f"{name}.jsonl"
        rows = [row if isinstance(row, dict) else {"id": row[0], "label": row[1]} for row in rows]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        errors = RowErrors()
        return linker.add_source(name, read_entries(path, FileLayout(), errors.add), errors, **options)

    return add_source


@pytest.fixture(scope="session")
def parse_markup():
    """Return a function that converts "[Ada|PER] wrote" to a text and its entities."""

    def parse_markup(markup):
        text, entities = "", []
        for index, fragment in enumerate(re.split(r"\[(.*?)\]", markup)):
            if index % 2:
                fragment, entity_type = fragment.split("|")
                entities.append(DocumentEntity(entity_type, (fragment,), ((len(text), len(text) + len(fragment)),)))
            text += fragment
        return text, entities

    return parse_markup


@pytest.fixture
def link_ids(linker, parse_markup):
    def link_ids(markup, facts=()):
        return [link and link.id for link in linker.snapshot().link(*parse_markup(markup), facts)]

    return link_ids
