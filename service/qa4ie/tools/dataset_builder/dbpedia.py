"""DBpedia's triples, projected onto Wikidata's properties by a relation map."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from qa4ie.core.errors import SetupError
from qa4ie.tools.dataset_builder.answers import Answer, get_date_forms, get_number_forms, strip_disambiguation
from qa4ie.tools.dataset_builder.dumps import Dump

DEFAULT_RELATION_MAP = Path(__file__).with_name("relation_map.tsv")

_ONTOLOGY_NAMESPACE = "http://dbpedia.org/ontology/"
# `Ada_Brenner__1` is an infobox component, not an article.
_ARTICLE = re.compile(r"https?://dbpedia\.org/resource/((?!.*__).+)")
_PROPERTY = re.compile(r"P[1-9]\d*")
_DATE_TYPES = frozenset({"date", "gYear", "gYearMonth"})


def read_relation_map(path: Path) -> dict[str, str]:
    """Return a mapping from predicate IRIs to property ids, or raise `SetupError` if `path` is invalid."""
    relations: dict[str, str] = {}
    with Dump(path).open_text() as text:
        for line_number, line in enumerate(text, 1):
            cells = [cell.strip('"<>') for cell in re.findall(r"[^\s,;]+", line)]
            if not cells or cells[0].startswith("#") or cells[0].lower() == "dbpedia":
                continue
            if len(cells) < 2 or not _PROPERTY.fullmatch(cells[1]):
                raise SetupError(
                    f"{path}, line {line_number}: expected a DBpedia relation and a property, as in `birthPlace P19`."
                )
            predicate = cells[0] if "://" in cells[0] else _ONTOLOGY_NAMESPACE + cells[0].removeprefix("dbo:")
            if relations.setdefault(predicate, cells[1]) != cells[1]:
                raise SetupError(f"{path}, line {line_number}: {cells[0]} is already mapped to {relations[predicate]}.")
    if not relations:
        raise SetupError(f"{path} maps no relations.")
    return relations


def read_statements(dump: Dump) -> Iterator[Quad]:
    with dump.open_text() as text:
        for line_number, line in enumerate(text, 1):
            try:
                # Lenient, because DBpedia's IRIs contain characters that the standard forbids.
                yield from list(parse(line, RdfFormat.N_TRIPLES, lenient=True))
            except SyntaxError:
                dump.report_bad_line(line_number, "invalid N-Triples statement")


def read_triples(dump: Dump, relation_map: dict[str, str]) -> Iterator[tuple[str, str, Answer]]:
    """Yield (subject's article title, relation, object) for each statement whose predicate is mapped."""
    for statement in read_statements(dump):
        relation = relation_map.get(statement.predicate.value)
        if relation and (title := _parse_title(statement.subject)) and (answer := _parse_answer(statement.object)):
            yield title, relation, answer


def _parse_title(node: object) -> str | None:
    match = _ARTICLE.fullmatch(node.value) if isinstance(node, NamedNode) else None
    return unquote(match[1]).replace("_", " ") if match else None


def _parse_answer(node: object) -> Answer | None:
    if not isinstance(node, Literal):
        return Answer((strip_disambiguation(title),), title=title) if (title := _parse_title(node)) else None
    datatype = node.datatype.value.rpartition("#")[2]
    if datatype in _DATE_TYPES:
        return Answer(get_date_forms(node.value), "TIME")
    if datatype in ("string", "langString"):
        return Answer((node.value,)) if (node.language or "en").partition("-")[0] == "en" else None
    return Answer(get_number_forms(node.value), "NUM")
