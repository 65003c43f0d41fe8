"""Trains the paper's reader with early stopping. An interrupted run resumes when rerun."""

import csv
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.data.corpus import LabelledDocument, read_corpus
from qa4ie_model.data.labels import collect_relations
from qa4ie_model.errors import ModelError
from qa4ie_model.paper.config import PaperConfig
from qa4ie_model.paper.examples import Passage, build_passages, plan_epoch
from qa4ie_model.paper.glove import read_glove
from qa4ie_model.paper.lexicon import Lexicon
from qa4ie_model.paper.loss import compute_losses
from qa4ie_model.paper.network import PaperNetwork
from qa4ie_model.paper.validation import PaperValidationResult
from qa4ie_model.paper.weights import PaperWeights, load_weights, save_weights
from qa4ie_model.preprocessing.text import Vocabulary, split_words
from qa4ie_model.training.checkpoints import Checkpoint, hash_file, verify_run_settings
from qa4ie_model.training.progress import ProgressReporter

# Periodic validation samples about this many unanswerable queries per answerable one. The final one uses all.
VALIDATION_UNANSWERABLE_RATIO = 4
MAX_GRADIENT_NORM = 5.0


@dataclass(frozen=True, kw_only=True)
class PaperTrainingJob:
    """The inputs of a training run."""

    files: tuple[Path, ...]
    glove: Path
    config: PaperConfig
    validation: Path | None = None  # by default, a tenth of the first file's texts
    relations: Path | None = None  # a table of labels, for the relations that are not built in


class TrainingState(nn.Module):
    """The network and the early-stopping counters, so that one checkpoint holds both."""

    best_f1: Tensor
    plateau_count: Tensor  # validations that did not improve on the best F1
    consecutive_plateau_count: Tensor

    def __init__(self, network: PaperNetwork) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("best_f1", torch.tensor(-1, dtype=torch.float64))
        self.register_buffer("plateau_count", torch.tensor(0))
        self.register_buffer("consecutive_plateau_count", torch.tensor(0))

    def record_validation(self, f1: float) -> bool:
        """Record `f1`, and return whether it is the best so far. Early stopping starts once F1 is above zero."""
        if f1 > self.best_f1 or self.best_f1 == 0:
            self.best_f1.fill_(f1)
            self.consecutive_plateau_count.zero_()
            return True
        self.plateau_count += 1
        self.consecutive_plateau_count += 1
        return False


def train_paper_reader(job: PaperTrainingJob, output_directory: Path, device: torch.device) -> Path:
    """Train the paper's reader, or resume its training.

    Args:
        job: The training files and settings.
        output_directory: Receives the checkpoint and the reader.
        device: The device to train on.

    Returns:
        The reader's directory, which holds the best reader so far from the first validation on.

    Raises:
        ModelError: An input file is invalid, or `output_directory` contains a run with other settings.
    """
    torch.set_flush_denormal(True)  # denormal attention weights are slow on a CPU
    reporter, directory = ProgressReporter(), output_directory / "reader"
    paths = (job.glove, job.validation, job.relations, *job.files)
    verify_run_settings(
        output_directory / "paper", job.config.model_dump() | {"files": [path and hash_file(path) for path in paths]}
    )
    weights, training_passages, held_out = _prepare_training(job)
    weights.network.to(device)
    _run_steps(weights, training_passages, held_out, output_directory, reporter)

    best = load_weights(directory)
    best.network.to(device)
    validation = PaperValidationResult(best, reporter.track("tuning the threshold", held_out))
    save_weights(replace(best, decision_rule=validation.decision_rule), directory)
    rule = validation.decision_rule
    reporter.log(f"Tuned: threshold {rule.threshold} on the {rule.confidence}, {validation}")
    return directory


def _prepare_training(job: PaperTrainingJob) -> tuple[PaperWeights, list[Passage], list[Passage]]:
    """Return the initial weights, the training passages and the validation passages."""
    corpora = [read_corpus(path) for path in job.files]
    held_out = read_corpus(job.validation) if job.validation else _sample_validation_documents(corpora[0])
    held_out_texts = {document.text for document in held_out}
    documents = [document for corpus in corpora for document in corpus if document.text not in held_out_texts]
    labels = _read_relation_labels(job.relations) if job.relations else {}
    relations = tuple(
        replace(relation, label=labels.get(relation.id) or relation.label)
        for relation in collect_relations(documents, False)
    )
    vocabulary = Vocabulary((SHIPPED_READER / "tokenizer.json").read_bytes())
    training_passages, validation_passages = (
        build_passages(part, relations, vocabulary) for part in (documents, held_out)
    )
    if not _count_answerable(training_passages):
        raise ModelError("The files have no triples to train on, outside the validation documents.")
    if not _count_answerable(validation_passages):
        raise ModelError("The validation documents have no triple of a relation that the training files have.")

    words = {word for passage in training_passages for word in passage.words}
    words.update(split_words(" ".join({query.text for passage in training_passages for query in passage.queries})))
    glove_words, vectors = read_glove(job.glove, job.config.glove_words, words | {word.lower() for word in words})
    torch.manual_seed(job.config.seed)
    return (
        PaperWeights(PaperNetwork(job.config, torch.from_numpy(vectors)), Lexicon(glove_words), relations),
        training_passages,
        validation_passages,
    )


def _read_relation_labels(table: Path) -> dict[str, str]:
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            return {row["id"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}
    except (KeyError, UnicodeError, csv.Error) as error:
        raise ModelError(f"{table} must be a tab-separated table with the columns id and label.") from error


def _sample_validation_documents(documents: list[LabelledDocument]) -> list[LabelledDocument]:
    texts = list(dict.fromkeys(document.text for document in documents))
    sampled_texts = set(random.Random(0).sample(texts, max(len(texts) // 10, 1)))
    return [document for document in documents if document.text in sampled_texts]


def _count_answerable(passages: Sequence[Passage]) -> int:
    return sum(bool(query.mention_words) for passage in passages for query in passage.queries)


def _run_steps(
    weights: PaperWeights,
    training_passages: list[Passage],
    held_out: list[Passage],
    output_directory: Path,
    reporter: ProgressReporter,
) -> None:
    config, state = weights.network.config, TrainingState(weights.network)
    optimizer = _build_optimizer(weights.network)
    checkpoint = Checkpoint(output_directory / "paper" / "checkpoint.safetensors", state, optimizer)
    if completed_steps := checkpoint.restore():
        reporter.log(f"resuming at step {completed_steps}")
    subsampling_factor = max(
        sum(len(passage.queries) for passage in held_out)
        // (_count_answerable(held_out) * (1 + VALIDATION_UNANSWERABLE_RATIO)),
        1,
    )
    recent_losses: list[float] = []
    last_step = 0
    for epoch in range(1, config.epochs + 1):
        steps = plan_epoch(
            training_passages,
            config.unanswerable_ratio,
            config.queries_per_step,
            random.Random(f"{config.seed} {epoch}"),
        )
        first_step, last_step = last_step + 1, last_step + len(steps)
        for step in reporter.track(
            f"epoch {epoch}", range(max(first_step, completed_steps + 1), last_step + 1), total=len(steps)
        ):
            if state.consecutive_plateau_count >= config.patience:
                reporter.log(f"Validation has stopped improving. Its best F1 was {100 * state.best_f1:.1f}.")
                return
            torch.manual_seed(config.seed * 1_000_003 + step)
            optimizer.param_groups[0]["lr"] = config.learning_rate * config.learning_rate_decay ** int(
                state.plateau_count
            )
            recent_losses.append(_train_step(weights, optimizer, steps[step - first_step]))

            is_due = step % config.validation_interval == 0 if config.validation_interval else step == last_step
            if is_due or (epoch, step) == (config.epochs, last_step):
                validation = PaperValidationResult(weights, held_out, subsampling_factor)
                if state.record_validation(validation.f1):
                    save_weights(replace(weights, decision_rule=validation.decision_rule), output_directory / "reader")
                checkpoint.save(step)
                reporter.log(
                    f"epoch {epoch}: step {step}, loss {sum(recent_losses) / len(recent_losses):.3f}, {validation}"
                )
                recent_losses.clear()
            elif checkpoint.is_due():
                checkpoint.save(step)


def _build_optimizer(network: PaperNetwork) -> torch.optim.Optimizer:
    if network.config.optimizer == "adam":
        return torch.optim.Adam(network.parameters(), network.config.learning_rate, fused=True)
    return torch.optim.Adadelta(network.parameters(), network.config.learning_rate, rho=0.95, foreach=True)


def _train_step(weights: PaperWeights, optimizer: torch.optim.Optimizer, passages: Sequence[Passage]) -> float:
    """Take one gradient step, and return the mean loss of its queries."""
    weights.network.train()
    query_count, total = sum(len(passage.queries) for passage in passages), 0.0
    for passage in passages:
        loss = compute_losses(weights.network, weights.lexicon, passage).sum() / query_count
        torch.autograd.backward(loss)
        total += loss.item()
    nn.utils.clip_grad_norm_(weights.network.parameters(), MAX_GRADIENT_NORM, foreach=True)
    optimizer.step()
    optimizer.zero_grad()
    return total
