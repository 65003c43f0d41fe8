"""Equation 7, generalized to an answer with several mentions by summing their probabilities."""

import numpy as np
import torch
from torch import Tensor

from qa4ie_model.paper.examples import LabelledQuery, Passage
from qa4ie_model.paper.lexicon import Lexicon
from qa4ie_model.paper.network import PaperNetwork
from qa4ie_model.preprocessing.batches import pad_arrays
from qa4ie_model.preprocessing.text import IntArray, split_words

PADDING = -1


def compute_losses(network: PaperNetwork, lexicon: Lexicon, passage: Passage) -> Tensor:
    """Return the negative log-likelihood of each query's answer, [queries]."""
    device, is_span = network.vectors.device, network.config.decoder == "span"
    choices = [_build_decoder_targets(query, len(passage.words), is_span) for query in passage.queries]
    targets = torch.from_numpy(pad_arrays(choices, PADDING)).to(device)
    batch = lexicon.make_batch(passage.words, [split_words(query.text) for query in passage.queries], device)
    # The decoder is not conditioned on its choices, so one forward pass scores every mention.
    steps = network(batch, targets.shape[2])  # [queries, steps, words + 1]
    log_probabilities = steps.gather(2, targets.clamp(min=0).mT).mT  # [queries, mentions, steps]
    mention_scores = (
        log_probabilities.masked_fill(targets == PADDING, 0).sum(2).masked_fill(targets[..., 0] == PADDING, -torch.inf)
    )
    total: Tensor = mention_scores.logsumexp(1)
    return -total


def _build_decoder_targets(query: LabelledQuery, end: int, is_span: bool) -> IntArray:
    """Return the decoder's target at each step for each mention, [mentions, steps]."""
    if is_span:
        # A span approximates a discontinuous answer by covering it.
        return np.array(
            sorted({(word_indexes[0], word_indexes[-1]) for word_indexes in query.mention_words}) or [(end, end)]
        )
    rows = sorted({(*word_indexes, end) for word_indexes in query.mention_words}) or [(end,)]
    max_length = max(map(len, rows))
    return np.array([row + (PADDING,) * (max_length - len(row)) for row in rows])
