"""Small dumps in the real formats.

To generate larger ones: python -m tests.service.tools.dataset_builder.factories DIRECTORY PERSON_COUNT
"""

import json
import random
import sys
from pathlib import Path
from xml.sax.saxutils import escape

HUMAN, CITY = "Q5", "Q515"
XSD = "http://www.w3.org/2001/XMLSchema#"
TOWNS = ["Leeds", "Porto", "Lagos", "Kyoto", "Quebec"]
PEOPLE = ["Ada", "Tom", "Raj", "Mia", "Omar"]


def make_page(title, *revisions, namespace=0, redirect=False):
    texts = "".join(f'<revision><text xml:space="preserve">{escape(text)}</text></revision>' for text in revisions)
    target = '<redirect title="Elsewhere" />' * redirect
    return f"<page><title>{escape(title)}</title><ns>{namespace}</ns>{target}{texts}</page>\n"


def make_statement(value, datatype, rank="normal"):
    return {"mainsnak": {"snaktype": "value", "datatype": datatype, "datavalue": {"value": value}}, "rank": rank}


def make_item_statement(id_, rank="normal"):
    return make_statement({"entity-type": "item", "numeric-id": int(id_[1:]), "id": id_}, "wikibase-item", rank)


def make_date_statement(day, precision=11):
    return make_statement({"time": f"{day}T00:00:00Z", "precision": precision}, "time")


def make_item(id_, label, title=None, **claims):
    return {
        "type": "item" if id_.startswith("Q") else "property",
        "id": id_,
        "labels": {"en": {"language": "en", "value": label}},
        "claims": {relation: v if isinstance(v, list) else [v] for relation, v in claims.items()},
        "sitelinks": {"enwiki": {"site": "enwiki", "title": title}} if title else [],
    }


def make_triple(subject, predicate, object_):
    """An object in quotes is a literal."""
    object_ = object_ if object_.startswith('"') else f"<http://dbpedia.org/resource/{object_}>"
    return f"<http://dbpedia.org/resource/{subject}> <http://dbpedia.org/ontology/{predicate}> {object_} .\n"


def write_dumps(directory, pages, items, triples=()):
    """Returns the command's options."""
    directory.mkdir(parents=True, exist_ok=True)
    contents = {
        "wikipedia.xml": ['<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n', *pages, "</mediawiki>\n"],
        "wikidata.json": ["[\n", ",\n".join(map(json.dumps, items)), "\n]\n"],
        "dbpedia.nt": triples,
    }
    options = []
    for name, parts in contents.items():
        if parts:
            (directory / name).write_text("".join(parts), encoding="utf-8")
            options += [f"--{Path(name).stem}", str(directory / name)]
    return options


def write_biography_dumps(directory, count):
    """Wikidata has each person's place of birth, and only DBpedia the place of death."""
    rng = random.Random(0)
    pages, triples = [], []
    items = [
        make_item(f"Q{100 + index}", town, town, P31=make_item_statement(CITY)) for index, town in enumerate(TOWNS)
    ]
    for index in range(count):
        name, (born, died) = rng.choice(PEOPLE), rng.sample(range(len(TOWNS)), 2)
        title = f"{name} ({index})"
        pages.append(make_page(title, f"'''{name}''' was born in [[{TOWNS[born]}]] and died in [[{TOWNS[died]}]]."))
        items.append(
            make_item(
                f"Q{1000 + index}",
                name,
                title,
                P31=make_item_statement(HUMAN),
                P19=make_item_statement(f"Q{100 + born}"),
            )
        )
        triples.append(make_triple(title.replace(" ", "_"), "deathPlace", TOWNS[died]))
    return write_dumps(directory, pages, items, triples)


if __name__ == "__main__":
    print(*write_biography_dumps(Path(sys.argv[1]), int(sys.argv[2])))
