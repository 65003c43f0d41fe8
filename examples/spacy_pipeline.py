"""Adds linked entities and triples to spaCy documents."""

import spacy

nlp = spacy.blank("en")
nlp.add_pipe("qa4ie")

for doc in nlp.pipe(["Marie Curie was born in Warsaw.", "Ada Brenner works for Siemens."]):
    print([(span.text, span.label_, span.kb_id_) for span in doc.ents])
    for triple in doc._.triples:
        print(triple.subject.name, "|", triple.relation.label, "|", triple.object.name)
