"""User-defined relations."""

from dataclasses import dataclass

from qa4ie_model.entities import TYPES
from qa4ie_model.relations import Question

SUBJECT_TYPES = tuple(type_ for type_ in TYPES if type_ not in ("TIME", "NUM"))


@dataclass(frozen=True, slots=True)
class CustomRelation:
    """A user-defined relation, which the reader extracts zero-shot by answering its question.

    Attributes:
        question: A question template that contains `{subject}`.
        subjects: The built-in and custom entity types allowed as the subject.
        objects: The built-in and custom entity types allowed as the object.
        default: Whether it is extracted when a request has no `relations`.
    """

    id: str
    label: str
    question: str
    subjects: tuple[str, ...] = SUBJECT_TYPES
    objects: tuple[str, ...] = TYPES
    default: bool = True

    def to_question(self) -> Question:
        """Return the relation in the form that the reader takes."""
        return Question(self.id, self.label, self.question)
