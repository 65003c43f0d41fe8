"""User-defined entity types."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CustomEntityType:
    """A user-defined entity type, whose mentions the reader finds zero-shot from its label.

    Attributes:
        id: The `custom_type` of its entities.
        label: A short description, such as "drug or chemical".
        default: Whether a saved type is extracted when a request has no `entity_types`.
    """

    id: str
    label: str
    default: bool = True
