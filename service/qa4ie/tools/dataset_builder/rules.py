"""The filtering rules of the benchmark, and the counts after each step."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class FilterRules:
    """Selects triples and articles. The defaults are those of the paper."""

    min_triples: int = 6
    keep_multiple: bool = False
    max_spread: int | None = None  # the maximum extent of a sequence answer, in words

    def accepts_query(self, object_count: int) -> bool:
        return object_count == 1 or self.keep_multiple


@dataclass
class StepCounts:
    articles: Counter[str] = field(default_factory=Counter)
    triples: Counter[str] = field(default_factory=Counter)

    def add_article(self, step: str, triple_count: int) -> None:
        """Count an article's triples after `step`. An article without triples is not counted."""
        self.articles[step] += triple_count > 0
        self.triples[step] += triple_count

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {step}" for step, count in self.triples.items())
