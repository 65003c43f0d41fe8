"""Trains the ranking network by maximum likelihood, which also calibrates it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize

from qa4ie_linker.ranking.features import Matrix
from qa4ie_linker.ranking.ranker import Ranking

_HIDDEN_WIDTH = 16
_WEIGHT_DECAY = 24.0  # chosen by cross-validation
_MAX_ITERATIONS = 150
_MAX_EXPONENT = 700  # exp() overflows float64 above 709


@dataclass(frozen=True)
class CandidateSet:
    """The candidates of one query. `gold_index` is None if none is correct."""

    features: Matrix  # (n_candidates, n_features)
    gold_index: int | None
    weight: float = 1.0


def stack_features(candidate_sets: Sequence[CandidateSet]) -> tuple[Matrix, NDArray[np.intp]]:
    counts = [len(candidate_set.features) for candidate_set in candidate_sets]
    return np.vstack([candidate_set.features for candidate_set in candidate_sets]), np.cumsum([0, *counts[:-1]])


def fit_network(candidate_sets: Sequence[CandidateSet], *, threshold: float) -> Ranking:
    """Minimize the L2-regularized negative log-likelihood of `candidate_sets` with L-BFGS."""
    candidate_sets = [candidates for candidates in candidate_sets if len(candidates.features)]
    raw_features, starts = stack_features(candidate_sets)
    mean, scale = raw_features.mean(axis=0), np.maximum(raw_features.std(axis=0), 0.5)
    features = torch.from_numpy((raw_features - mean) / scale)
    set_weights = torch.tensor([candidates.weight for candidates in candidate_sets], dtype=torch.float64)
    set_indexes = torch.repeat_interleave(torch.tensor([len(candidates.features) for candidates in candidate_sets]))
    gold_rows = torch.tensor(
        [
            start + candidates.gold_index
            for start, candidates in zip(starts.tolist(), candidate_sets, strict=True)
            if candidates.gold_index is not None
        ],
        dtype=torch.long,
    )
    feature_count = features.shape[1]
    sizes = [feature_count * _HIDDEN_WIDTH, _HIDDEN_WIDTH, _HIDDEN_WIDTH, feature_count, 1]

    def unpack_parameters(parameters: torch.Tensor) -> list[torch.Tensor]:
        hidden, *others = torch.split(parameters.float(), sizes)
        return [hidden.reshape(feature_count, _HIDDEN_WIDTH), *others]

    def compute_loss_and_gradient(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        parameters = torch.tensor(values, requires_grad=True)
        hidden, hidden_bias, output, direct, bias = unpack_parameters(parameters)
        scores = torch.tanh(features @ hidden + hidden_bias) @ output + features @ direct + bias
        # Scores are not clipped to ±30 as in inference, because clipping zeroes their gradient.
        scores = scores.double().clamp(max=_MAX_EXPONENT)
        log_totals = torch.zeros_like(set_weights).index_add(0, set_indexes, scores.exp()).log1p()
        loss = set_weights @ log_totals - set_weights[set_indexes[gold_rows]] @ scores[gold_rows]
        loss = loss + _WEIGHT_DECAY / 2 * parameters @ parameters
        (gradient,) = torch.autograd.grad(loss, parameters)
        return loss.item(), gradient.numpy()

    initial = np.random.default_rng(0).normal(0, 0.1, sum(sizes))
    result = minimize(
        compute_loss_and_gradient, initial, jac=True, method="L-BFGS-B", options={"maxiter": _MAX_ITERATIONS}
    )
    hidden, hidden_bias, output, direct, bias = (part.numpy() for part in unpack_parameters(torch.tensor(result.x)))
    # Fold the feature standardization into the weights.
    hidden, direct = hidden / scale[:, None], direct / scale
    return Ranking(hidden, hidden_bias - mean @ hidden, output, direct, float(bias[0] - mean @ direct), threshold)
