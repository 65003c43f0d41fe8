"""The training loop of one stage."""

import gc
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from qa4ie_model.devices import get_core_count
from qa4ie_model.training.checkpoints import Checkpoint
from qa4ie_model.training.collation import TrainingBatch, move_batch
from qa4ie_model.training.lora import LoraEncoder
from qa4ie_model.training.loss import TrainingModule
from qa4ie_model.training.progress import ProgressReporter
from qa4ie_model.training.recipe import Stage
from qa4ie_model.training.sampling import ChunkDataset

WARMUP_FRACTION = 0.05
MAX_GRADIENT_NORM = 0.2  # of the loss for each token


def run_steps(
    module: TrainingModule,
    chunks: ChunkDataset,
    stage: Stage,
    *,
    seed: int,
    checkpoint_path: Path,
    validate: Callable[[], str],
    reporter: ProgressReporter,
) -> None:
    """Train `module` in place, with linear warmup and decay, resuming from a checkpoint if one exists.

    Args:
        module: The network and its loss.
        chunks: The batches.
        stage: The learning rates, frozen layers and time limit.
        seed: The seed from which each chunk's seed is derived.
        checkpoint_path: The checkpoint file.
        validate: Returns a validation summary to log.
        reporter: Receives the progress.
    """
    optimizer = build_optimizer(module, stage)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    checkpoint = Checkpoint(checkpoint_path, module, optimizer)
    if completed := checkpoint.restore():
        reporter.log(f"{stage.name}: resuming at chunk {completed} of {len(chunks)}")
    indexes = range(completed, len(chunks))
    started_at = time.monotonic() - stage.max_seconds * completed / len(chunks)
    validation_index, token_count = completed * stage.validation_count // len(chunks), 0
    losses: list[Tensor] = []

    def get_progress(position: float) -> float:
        elapsed = (time.monotonic() - started_at) / stage.max_seconds if stage.max_seconds else 0
        return min(max(position / len(chunks), elapsed), 1)

    module.train()
    loaded = _load_chunks(chunks, indexes, module.sparse_offset.weight.device)
    for index, batches in zip(reporter.track(stage.name, indexes, total=len(chunks)), loaded, strict=False):
        torch.manual_seed(seed * 1_000_003 + index)
        for step, batch in enumerate(batches):
            progress = get_progress(index + (step + 0.5) / len(batches))
            for group, peak_rate in zip(optimizer.param_groups, peak_rates, strict=True):
                group["lr"] = peak_rate * min(progress / WARMUP_FRACTION, (1 - progress) / (1 - WARMUP_FRACTION))
            losses.append(train_step(module, optimizer, batch, stage.tokens_per_step))
            token_count += batch.token_count

        progress = get_progress(index + 1)
        needs_validation = int(progress * stage.validation_count) > validation_index
        if progress < 1 and (needs_validation or checkpoint.is_due()):
            checkpoint.save(index + 1)
        if needs_validation and losses:
            validation_index, loss = int(progress * stage.validation_count), torch.stack(losses).nanmean()
            reporter.log(f"{stage.name}: {progress:.0%}, {token_count:,} tokens, loss {loss:.3f}, {validate()}")
            losses.clear()
        if progress == 1:
            break


def _load_chunks(chunks: ChunkDataset, indexes: range, device: torch.device) -> Iterator[list[TrainingBatch]]:
    """On a GPU host, worker processes build the batches. On a CPU the network needs every core."""
    worker_count = max(get_core_count() - 2, 0) if device.type == "cuda" else 0
    if not worker_count:
        return map(chunks.__getitem__, indexes)
    gc.freeze()  # a collection would copy every document into each worker
    return iter(
        DataLoader(
            chunks, None, sampler=indexes, num_workers=worker_count, collate_fn=list, multiprocessing_context="fork"
        )
    )


def train_step(
    module: TrainingModule, optimizer: torch.optim.Optimizer, batch: TrainingBatch, tokens_per_step: int
) -> Tensor:
    """Take one gradient step, unless the gradient is not finite. Returns the loss for each token."""
    parts = module(move_batch(batch, module.sparse_offset.weight.device))
    loss = torch.stack(list(parts.values())).sum() / tokens_per_step
    torch.autograd.backward(loss)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    norm = torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM, foreach=True)
    # A fused optimizer skips the step on the device, as it does for a gradient scaler.
    vars(optimizer).update(grad_scale=None, found_inf=(~norm.isfinite()).float())
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def build_optimizer(module: TrainingModule, stage: Stage) -> torch.optim.AdamW:
    """Freeze what `stage` does not train, and return an optimizer for the rest."""
    trained_encoder: torch.nn.Module = module.network.encoder
    encoder = trained_encoder.base if isinstance(trained_encoder, LoraEncoder) else module.network.encoder
    # Most tokens never occur in training, and must stay comparable with those that do.
    encoder.tokens.requires_grad_(False)
    if stage.frozen_layers:
        for part in (encoder.positions, encoder.shapes, encoder.norm, *encoder.layers[: stage.frozen_layers]):
            part.requires_grad_(False)
    pretrained = {parameter for parameter in trained_encoder.parameters() if parameter is not encoder.shapes.weight}
    trainable = [parameter for parameter in module.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in trainable if p in pretrained], "lr": stage.encoder_learning_rate},
        {"params": [p for p in trainable if p not in pretrained], "lr": stage.head_learning_rate},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, weight_decay=0.02, fused=True)
