"""Trains a student on every output of a teacher. Their outputs align, since they share words and relations."""

import torch
from torch import Tensor

from qa4ie_model.devices import has_fast_bfloat16
from qa4ie_model.modeling.network import Network
from qa4ie_model.modeling.weights import Weights
from qa4ie_model.relations import QUESTION_RELATION
from qa4ie_model.training.collation import DeviceBatch
from qa4ie_model.training.forward import NetworkOutputs, compute_binary_loss, run_network, score_qualifiers

TEMPERATURE = 1.5
PROMPT_WEIGHT = 2  # of a question's column, beside the many relation columns
WORDS_PER_QUALIFIED_ANSWER = 24  # qualifiers are distilled for the teacher's top answers, this many words apart


class Teacher:
    def __init__(self, weights: Weights, device: torch.device, inferred_relations: frozenset[str]) -> None:
        """Takes ownership of the network."""
        self.vocabulary = weights.vocabulary
        self._network = weights.network.to(device).eval().requires_grad_(False)
        if has_fast_bfloat16(device):
            self._network.encoder.bfloat16()
        ids = [relation.id for relation in weights.relations]
        self._is_relation = torch.tensor([id_ != QUESTION_RELATION.id for id_ in ids], device=device)
        self._is_inferred = torch.tensor([id_ in inferred_relations for id_ in ids], device=device)

    def compute_losses(self, network: Network, student: NetworkOutputs, batch: DeviceBatch) -> dict[str, Tensor]:
        """Return the loss of each of the `student`'s outputs, over the rows that are distilled."""
        groups, flags = batch.groups, batch.targets
        with torch.no_grad():
            teacher = run_network(self._network, batch.windows[1], groups)
        is_distilled = flags["distil"][:, None]
        prompt_indexes = torch.arange(student.words.prompts.shape[1], device=is_distilled.device)
        is_question = prompt_indexes < flags["question_count"][:, None]
        is_type = prompt_indexes < flags["type_count"][:, None]
        is_plain = ~(is_question | is_type)[:, :1]
        columns = torch.cat([is_plain & self._is_relation, PROMPT_WEIGHT * is_question], 1)[:, None, None]
        inferred_columns = torch.cat([is_plain & self._is_inferred, torch.zeros_like(is_question)], 1)[:, None, None]
        is_word, is_entity = groups.sentence_mask.any(-1) & is_distilled, groups.members.any(-1) & is_distilled
        is_pair = _mask_pairs(is_entity)[..., None]
        entity_weights = is_pair * columns
        may_begin = (is_entity[:, :, None] & flags["non_mention_words"][:, None])[..., None]
        word_weights = may_begin * columns[..., student.word_columns]
        entity_probabilities = teacher.pointer.entities.sigmoid() * (entity_weights > 0)
        has_fact = torch.maximum(entity_probabilities, teacher.pointer.inferred.sigmoid() * is_pair * inferred_columns)
        evidence_weights = has_fact.amax(-1, keepdim=True) * groups.sentence_mask.any(1)[:, None, None]
        is_mention_pair = _mask_pairs(groups.members.any(1) & is_distilled & is_plain)

        answer_count = is_word.numel() // WORDS_PER_QUALIFIED_ANSWER + 1
        cells, probabilities = _find_top_cells(entity_probabilities, answer_count)
        if word_weights.numel():
            word_probabilities = teacher.pointer.words.sigmoid() * (word_weights > 0)
            word_cells, top_probabilities = _find_top_cells(word_probabilities, answer_count // 2)
            word_cells[:, 2] += is_entity.shape[1]
            word_cells[:, 3] = student.word_columns[word_cells[:, 3]]
            cells, probabilities = torch.cat([cells, word_cells]), torch.cat([probabilities, top_probabilities])
        spans, former = score_qualifiers(network, student, groups, cells)
        with torch.no_grad():
            teacher_spans, teacher_former = score_qualifiers(self._network, teacher, groups, cells)

        return {
            "entities": _match_scores(student.pointer.entities, teacher.pointer.entities, entity_weights),
            "inferred": _match_scores(
                student.pointer.inferred, teacher.pointer.inferred, is_pair * inferred_columns / 2
            ),
            "words": _match_scores(student.pointer.words, teacher.pointer.words, word_weights),
            "tags": _match_distributions(student.words.tags, teacher.words.tags, is_word & is_plain),
            "steps": _match_distributions(student.words.steps, teacher.words.steps, 0.2 * (is_word & ~is_type[:, :1])),
            "type_tags": _match_distributions(
                student.words.type_tags, teacher.words.type_tags, is_word[..., None] & is_type[:, None]
            ),
            "coreference": _match_scores(student.coreference, teacher.coreference, is_mention_pair),
            "evidence": _match_scores(student.pointer.evidence, teacher.pointer.evidence, evidence_weights),
            "qualifiers": _match_distributions(spans.mT, teacher_spans.mT, probabilities[:, None])
            + _match_scores(former, teacher_former, probabilities),
            "qualifier_candidates": _match_scores(
                student.qualifier_candidates, teacher.qualifier_candidates, is_word & ~is_type[:, :1]
            ),
        }


def _mask_pairs(mask: Tensor) -> Tensor:
    """mask [batch, n] -> [batch, n, n], without the diagonal"""
    return mask[:, :, None] & mask[:, None] & ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)


def _find_top_cells(probabilities: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the indexes [count, 4] and values of the likeliest columns of the likeliest (row, subject, object)."""
    best, columns = probabilities.max(-1)
    values, indexes = best.flatten().topk(min(count, best.numel()))
    _, subject_count, object_count = best.shape
    rows, subjects = indexes // (subject_count * object_count), indexes // object_count % subject_count
    return torch.stack([rows, subjects, indexes % object_count, columns.flatten()[indexes]], 1), values


def _match_scores(student: Tensor, teacher: Tensor, weights: Tensor) -> Tensor:
    return TEMPERATURE * compute_binary_loss(student / TEMPERATURE, (teacher / TEMPERATURE).sigmoid(), weights)


def _match_distributions(student: Tensor, teacher: Tensor, weights: Tensor) -> Tensor:
    cross_entropy = -((student / TEMPERATURE).log_softmax(-1) * (teacher / TEMPERATURE).softmax(-1)).sum(-1)
    return TEMPERATURE * (cross_entropy * weights).sum()
