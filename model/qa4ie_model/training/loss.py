"""The loss of one batch against its labels. Nothing here waits for the device."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qa4ie_model.modeling.encoder import MASKED
from qa4ie_model.modeling.layers import PAIR_WIDTH, create_zero_linear
from qa4ie_model.modeling.network import Network
from qa4ie_model.preprocessing.batches import WindowBatch
from qa4ie_model.preprocessing.text import IN_QUESTION, Vocabulary
from qa4ie_model.training.collation import DeviceBatch
from qa4ie_model.training.distillation import Teacher
from qa4ie_model.training.examples import IGNORED, TRUE
from qa4ie_model.training.forward import NetworkOutputs, compute_binary_loss, run_network, score_qualifiers

# The fraction of the tokens that are masked, so that the reader cannot rely on memorized names.
MASKED_FRACTION, DISTILLED_MASKED_FRACTION = 0.06, 0.03
NEAR_MISS_WEIGHT = 0.5  # of an unlisted triple that shares two of its three parts with a listed one
DISTILLED_LABEL_WEIGHT = 0.6  # of the labels' loss beside a teacher's
# Each part is a sum over the batch, so a fact weighs the same in a sentence as in a document.
PART_WEIGHTS = {
    **{"entities": 1, "inferred": 1, "words": 1, "tags": 0.5, "steps": 0.5, "type_tags": 0.6},
    **{"coreference": 0.3, "evidence": 0.2, "qualifiers": 0.7, "qualifier_candidates": 0.1},
}


class TrainingModule(nn.Module):
    """The network, and what only training needs."""

    def __init__(self, network: Network, vocabulary: Vocabulary, teacher: Teacher | None = None) -> None:
        super().__init__()
        self.network, self.vocabulary, self.teacher = network, vocabulary, teacher
        # Learns which true triples sparse labels tend to omit, so that the network need not.
        self.sparse_offset = create_zero_linear(PAIR_WIDTH, network.relations.out_features)
        nn.init.constant_(self.sparse_offset.bias, -0.5)

    def forward(self, batch: DeviceBatch) -> dict[str, Tensor]:
        """Return each weighted part of the loss."""
        outputs = run_network(self.network, self._mask_tokens(batch.windows[0]), batch.groups)
        targets = batch.targets
        parts = self._compute_answer_losses(outputs, batch) | self._compute_qualifier_losses(outputs, batch)
        for name in ("tags", "steps", "type_tags"):
            scores = getattr(outputs.words, name).flatten(0, -2)
            parts[name] = F.cross_entropy(scores, targets[name].flatten().long(), reduction="sum")
        for name, scores in (("coreference", outputs.coreference), ("evidence", outputs.pointer.evidence)):
            parts[name] = compute_binary_loss(scores, targets[name].clamp(min=0).float(), targets[name] != IGNORED)
        if self.teacher:
            distilled = self.teacher.compute_losses(self.network, outputs, batch)
            parts = {name: DISTILLED_LABEL_WEIGHT * part + distilled[name] for name, part in parts.items()}
        return {name: PART_WEIGHTS[name] * part for name, part in parts.items()}

    def _mask_tokens(self, windows: WindowBatch) -> WindowBatch:
        is_text = windows.mask & (windows.shapes != IN_QUESTION)
        is_text &= (windows.tokens != self.vocabulary.start) & (windows.tokens != self.vocabulary.end)
        fraction = DISTILLED_MASKED_FRACTION if self.teacher else MASKED_FRACTION
        is_masked = is_text & (torch.rand_like(is_text, dtype=torch.float) < fraction)
        return windows._replace(tokens=windows.tokens.masked_fill(is_masked, self.vocabulary.mask))

    def _compute_answer_losses(self, outputs: NetworkOutputs, batch: DeviceBatch) -> dict[str, Tensor]:
        pointer, targets = outputs.pointer, batch.targets
        near_miss, stated_factor, inferred_factor, word_limit = targets["column_weights"][:, None, None].unbind(3)
        weights, cells = targets["query_weights"][:, :, None], targets["entity_cells"]
        is_entity = batch.groups.members.any(-1)
        is_pair = is_entity[:, :, None] & is_entity[:, None]
        is_pair &= ~torch.eye(is_entity.shape[1], dtype=torch.bool, device=is_entity.device)
        negatives = _raise_near_misses(weights, near_miss, cells[:, :4], cells[:, 5], pointer.entities)
        stated = _set_cells(negatives * stated_factor, cells[:, :4], cells[:, 4]) * is_pair[..., None]
        inferred = _set_cells(negatives * inferred_factor, cells[:, :4], cells[:, 5])
        inferred *= is_pair[..., None] & (inferred_factor > 0)

        columns, cells = outputs.word_columns, targets["word_cells"]
        word_weights = torch.minimum(weights, word_limit)[..., columns]
        words = _raise_near_misses(word_weights, near_miss[..., columns], cells[:, :4], cells[:, 4], pointer.words)
        words = _set_cells(words, cells[:, :4], cells[:, 4])
        words *= (is_entity[:, :, None] & targets["non_mention_words"][:, None])[..., None]

        offset = targets["sparse"][:, None, None, None] * self.sparse_offset(pointer.qualifier_inputs.pairs)
        offset = F.pad(offset, (0, outputs.words.prompts.shape[1]))
        return {
            "entities": _compute_threshold_loss(pointer.entities + offset, stated),
            "inferred": _compute_threshold_loss(pointer.inferred + offset, inferred),
            "words": _compute_threshold_loss(pointer.words.mT, words.mT),
        }

    def _compute_qualifier_losses(self, outputs: NetworkOutputs, batch: DeviceBatch) -> dict[str, Tensor]:
        labels, is_word = batch.targets["qualifiers"], batch.groups.sentence_mask.any(-1)
        cells, word_count = labels[:, :4].clone(), is_word.shape[1]
        cells[:, 2] += labels[:, 4] * batch.groups.members.shape[1]
        log_probabilities, former = score_qualifiers(self.network, outputs, batch.groups, cells)
        first_words = torch.unflatten(labels[:, 6:], 1, (-1, 2)).mT  # [answers, 2, keys]
        indexes = torch.where(first_words >= 0, first_words, word_count)
        chosen = log_probabilities.gather(1, indexes)
        either = torch.where(first_words[:, 1] >= 0, chosen.logsumexp(1), chosen[:, 0])
        span_loss = -(either * (first_words[:, 0] != IGNORED)).sum()

        # The last column counts the keys that have no span, so it marks the rows that label qualifiers.
        starts = torch.zeros(len(is_word), word_count + 1, device=cells.device)
        starts.index_put_((cells[:, :1], indexes.flatten(1)), starts.new_ones(()))
        weights = is_word * starts[:, -1:] * (1 + 9 * starts[:, :-1])
        return {
            "qualifiers": span_loss + compute_binary_loss(former, (labels[:, 5] > 0).float(), labels[:, 5] != IGNORED),
            "qualifier_candidates": compute_binary_loss(outputs.qualifier_candidates, starts[:, :-1], weights),
        }


def _set_cells(grid: Tensor, cells: Tensor, values: Tensor) -> Tensor:
    return grid.index_put(tuple(cells.long().unbind(1)), values)


def _raise_near_misses(weights: Tensor, applies: Tensor, cells: Tensor, values: Tensor, scores: Tensor) -> Tensor:
    """weights [batch, subjects, 1, columns] -> each cell's weight as a negative example, in the shape of `scores`"""
    is_true = _set_cells(torch.zeros_like(scores, dtype=torch.bool), cells, values == TRUE)
    is_near = is_true.any(1, keepdim=True) | is_true.any(2, keepdim=True) | is_true.any(3, keepdim=True)
    return torch.maximum(weights, is_near * applies * NEAR_MISS_WEIGHT)


def _compute_threshold_loss(scores: Tensor, grid: Tensor) -> Tensor:
    """Every true answer should beat the end symbol, at zero, which should beat every false one. Both are [..., n]."""
    true = (-scores).masked_fill(grid != TRUE, MASKED)
    false = (scores + grid.clamp(min=1e-30).log()).masked_fill(grid <= 0, MASKED)
    soft = compute_binary_loss(scores, (-grid).clamp(0, 1), (grid < 0) & (grid != TRUE))
    return (F.softplus(true.logsumexp(-1)) + F.softplus(false.logsumexp(-1))).sum() + soft
