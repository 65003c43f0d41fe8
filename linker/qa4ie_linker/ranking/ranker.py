"""Scores candidates with a small neural network, normalized over the candidates and a null candidate."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qa4ie_linker.ranking.features import FEATURES, Matrix
from qa4ie_linker.ranking.link_counts import NO_LINK_COUNTS, LinkCounts, load_link_counts, save_link_counts

RANKING_FILE = Path(__file__).parents[1] / "tables" / "ranking.json"
_LINK_COUNTS_NAME = "link_counts.json.gz"
_MIN_CONFIDENCE_RATIO = 2.5


@dataclass(frozen=True)
class Ranking:
    hidden: Matrix  # (n_features, hidden_width)
    hidden_bias: Matrix  # (hidden_width,)
    output: Matrix  # (hidden_width,)
    direct: Matrix  # (n_features,)
    bias: float
    threshold: float

    def compute_confidences(self, features: Matrix, starts: NDArray[np.intp]) -> Matrix:
        """Return each row's probability.

        A query's rows are contiguous, and `starts` has the index of each first row.
        """
        scores = np.tanh(features @ self.hidden + self.hidden_bias) @ self.output + features @ self.direct + self.bias
        return softmax_with_null(scores.astype(np.float32), starts)

    def select_candidate(self, confidences: Sequence[float]) -> int | None:
        """Return the index of the candidate to link. None if it is below the threshold or too near the runner-up."""
        best, runner_up, *_ = [*sorted(confidences, reverse=True), 0.0, 0.0]
        return confidences.index(best) if best >= max(self.threshold, _MIN_CONFIDENCE_RATIO * runner_up) else None


@dataclass(frozen=True)
class Rankings:
    """Separate models, because catalogue entries have no popularity and a higher prior of being mentioned."""

    wikidata: Ranking
    catalogue: Ranking
    link_counts: LinkCounts = NO_LINK_COUNTS  # the Wikidata ranking was trained with these
    digest: str = ""


def build_untrained_rankings() -> Rankings:
    """Return rankings that link nothing, for training after a change to the features."""
    zeros = np.zeros(len(FEATURES), np.float32)
    ranking = Ranking(zeros[:, None], zeros[:1], zeros[:1], zeros, bias=0.0, threshold=1.0)
    return Rankings(ranking, ranking)


def softmax_with_null(scores: Matrix, starts: NDArray[np.intp]) -> Matrix:
    """Apply a softmax to each group of scores plus a null candidate with score 0."""
    odds = np.exp(np.clip(scores, -30, 30))
    totals = 1 + np.add.reduceat(odds, starts)
    result: Matrix = odds / np.repeat(totals, np.diff(starts, append=len(scores)))
    return result


def save_rankings(rankings: Rankings, path: Path = RANKING_FILE) -> None:
    def serialize_ranking(ranking: Ranking) -> dict[str, object]:
        return {name: np.round(np.asarray(value, dtype=float), 4).tolist() for name, value in vars(ranking).items()}

    table = {
        "features": FEATURES,
        "wikidata": serialize_ranking(rankings.wikidata),
        "catalogue": serialize_ranking(rankings.catalogue),
    }
    path.write_text(json.dumps(table) + "\n")
    save_link_counts(rankings.link_counts, path.with_name(_LINK_COUNTS_NAME))


@cache
def load_rankings(path: Path = RANKING_FILE) -> Rankings:
    def parse_ranking(fields: Mapping[str, float]) -> Ranking:
        arrays = [np.array(fields[name], dtype=np.float32) for name in ("hidden", "hidden_bias", "output", "direct")]
        return Ranking(arrays[0], arrays[1], arrays[2], arrays[3], fields["bias"], fields["threshold"])

    content = path.read_bytes()
    table = json.loads(content)
    if tuple(table["features"]) != FEATURES:
        raise ValueError(
            f"{path.name} has different features from this code. Run `python -m qa4ie.tools.train_linker`."
        )
    return Rankings(
        parse_ranking(table["wikidata"]),
        parse_ranking(table["catalogue"]),
        load_link_counts(path.with_name(_LINK_COUNTS_NAME)),
        hashlib.sha256(content).hexdigest(),
    )
