"""Tells which labels of a corpus that rewards inference can also be trained as stated."""

from qa4ie_model.data.corpus import LabelledDocument, LabelledTriple

# Re-DocRED labels these from co-occurrence and world knowledge. Each has the largest gap, in characters, between two
# mentions at which such a label is still likely to be stated: "Lyon, France", or a clause.
MAX_STATED_GAPS = dict.fromkeys(
    ("P17", "P27", "P30", "P37", "P131", "P150", "P172", "P194", "P205", "P364", "P495", "P1001", "P1412"), 16
) | dict.fromkeys(
    (
        *("P6", "P31", "P35", "P140", "P206", "P241", "P276", "P279", "P361", "P463", "P527", "P551", "P607"),
        *("P706", "P710", "P740", "P937", "P1336", "P1344"),
    ),
    80,
)


def is_probably_stated(document: LabelledDocument, triple: LabelledTriple) -> bool:
    if triple.relation not in MAX_STATED_GAPS:
        return True
    subjects, objects = (
        [mention[0] for mention in document.entities[end].mentions] for end in (triple.subject, triple.object)
    )
    gap = min(max(subject[0] - object_[1], object_[0] - subject[1]) for subject in subjects for object_ in objects)
    return gap <= MAX_STATED_GAPS[triple.relation]
