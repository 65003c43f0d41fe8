"""Evaluation options. `qa4ie --help` imports this module, so it must have no heavy imports."""

from dataclasses import dataclass
from enum import StrEnum


class Setting(StrEnum):
    RAW_TEXT = "raw_text"
    GIVEN_ENTITIES = "given_entities"
    QA = "qa"
    IE = "ie"

    @property
    def names_subjects(self) -> bool:
        """Whether each subject is given by name, as in the paper's settings. The others extract a whole document."""
        return self in (Setting.QA, Setting.IE)


class MatchMode(StrEnum):
    EXACT = "exact"
    OVERLAP = "overlap"


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions:
    setting: Setting = Setting.RAW_TEXT
    match: MatchMode = MatchMode.EXACT
    threshold: float | None = None
    relations: tuple[str, ...] | None = None
    inferred: bool | None = None  # None follows the dataset
