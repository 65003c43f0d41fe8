"""Measures training throughput of the shipped network, in tokens per second."""

from pathlib import Path

from benchmarks.speed.running import print_row, time_call
from qa4ie.core.settings import Settings
from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.data.corpus import read_corpus
from qa4ie_model.devices import choose_device
from qa4ie_model.modeling.weights import load_weights
from qa4ie_model.training.collation import TrainingBatch
from qa4ie_model.training.examples import SupervisionConfig
from qa4ie_model.training.loop import build_optimizer, train_step
from qa4ie_model.training.loss import TrainingModule
from qa4ie_model.training.recipe import DataSource, Stage
from qa4ie_model.training.sampling import ChunkDataset, Corpus

WARM_UP_STEPS, TIMED_STEPS = 5, 25


def report_training_speed(data: Path) -> None:
    weights, device = load_weights(SHIPPED_READER), choose_device(Settings().device)
    supervision = SupervisionConfig(
        relations=weights.relations, unlisted_weight=0.03, labels_all_names=True, labels_word_answers=False
    )
    corpus = Corpus(DataSource(), read_corpus(data / "documents/redocred-dev.json.gz"), supervision)
    stage = Stage(name="timed", sources=())
    chunks = ChunkDataset([corpus], [weights.vocabulary], None, stage.tokens_per_step, seed=0)
    batches = [batch for index in range(3) for batch in chunks[index]][: WARM_UP_STEPS + TIMED_STEPS]
    module = TrainingModule(weights.network, weights.vocabulary).to(device)
    optimizer = build_optimizer(module, stage)

    def run_step(batch: TrainingBatch) -> float:
        return train_step(module, optimizer, batch, stage.tokens_per_step).item()

    step_times = [time_call(run_step, batch) for batch in batches][WARM_UP_STEPS:]
    rate = sum(batch.token_count for batch in batches[WARM_UP_STEPS:]) / sum(step_times)
    print_row("training", device.type, "Re-DocRED", f"{rate:,.0f} tokens per second")
