"""A temporary database of Wikidata and DBpedia triples, so that the join with articles runs in bounded memory."""

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qa4ie.tools.dataset_builder.answers import Answer, Queries
from qa4ie.tools.dataset_builder.wikidata import Item

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE items (id TEXT PRIMARY KEY, label TEXT, type TEXT) WITHOUT ROWID;
    CREATE TABLE articles (title TEXT PRIMARY KEY, id TEXT, queries TEXT);
    CREATE TABLE dbpedia (title TEXT, relation TEXT, answer TEXT, PRIMARY KEY (title, relation, answer)) WITHOUT ROWID;
"""
_BY_TITLE = "FROM articles JOIN items USING (id) WHERE title = ?"


class TripleDatabase:
    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path)
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add_wikidata(self, items: Iterable[Item]) -> None:
        for item in items:
            self._database.execute("REPLACE INTO items VALUES (?, ?, ?)", (item.id, item.label, item.type))
            if item.title:
                row = item.title, item.id, json.dumps(item.queries)
                self._database.execute("REPLACE INTO articles VALUES (?, ?, ?)", row)

    def add_dbpedia(self, triples: Iterable[tuple[str, str, Answer]]) -> None:
        rows = ((title, relation, json.dumps(answer)) for title, relation, answer in triples)
        self._database.executemany("REPLACE INTO dbpedia VALUES (?, ?, ?)", rows)

    def get_label(self, id_: str) -> str | None:
        row = self._database.execute("SELECT label FROM items WHERE id = ?", (id_,)).fetchone()
        return row[0] if row else None

    def pop_item(self, title: str) -> Item | None:
        """Return the item for `title` at most once, so that overlapping dumps yield no duplicate articles."""
        row = self._database.execute(f"SELECT id, label, type, queries {_BY_TITLE}", (title,)).fetchone()
        if row is None or row[3] is None:
            return None
        self._database.execute("UPDATE articles SET queries = NULL WHERE title = ?", (title,))
        queries = {relation: list(map(self._load_answer, answers)) for relation, answers in json.loads(row[3]).items()}
        return Item(row[0], row[1], row[2], title, queries)

    def get_dbpedia_queries(self, title: str) -> Queries:
        queries: Queries = {}
        rows = self._database.execute("SELECT relation, answer FROM dbpedia WHERE title = ? ORDER BY 1, 2", (title,))
        for relation, answer in rows:
            queries.setdefault(relation, []).append(self._load_answer(json.loads(answer)))
        return queries

    def _load_answer(self, stored: list[Any]) -> Answer:
        """Deserialize an answer, adding the id, label and type if it is a known item."""
        answer = Answer(tuple(stored[0]), *stored[1:])
        source = _BY_TITLE if answer.title else "FROM items WHERE id = ?"
        row = self._database.execute(f"SELECT id, label, type {source}", (answer.title or answer.kb_id,)).fetchone()
        return Answer((*answer.forms, row[1]), row[2], row[0]) if row else answer
