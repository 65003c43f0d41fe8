import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from qa4ie_model.config import SHIPPED_READER, PretrainedEncoder
from qa4ie_model.inference.encoded import decode_mentions
from qa4ie_model.inference.reader import Reader
from qa4ie_model.inference.runtimes.batching import BatchingRuntime
from qa4ie_model.inference.runtimes.protocol import Program
from qa4ie_model.preprocessing.batches import make_window_arrays
from qa4ie_model.preprocessing.windows import split_into_windows
from qa4ie_model.relations import load_built_in_relations
from qa4ie_model.training.initialization import initialize_weights
from qa4ie_model.training.validation import query_all_relations

CPU = torch.device("cpu")
TEXT = "Mia Lund is a chemist. She was born in Porto in 1971, and married Tom Okafor, who founded Quillon Mills. "


@pytest.fixture(scope="module")
def exported():
    return Reader.load(SHIPPED_READER, CPU, exported=True)


def predict_confidences(reader, text, entities=None):
    encoded = reader.encode(text)
    entities = entities or reader.merge_mentions(encoded, decode_mentions(encoded))
    return entities, {
        (a.subject, a.relation, a.object): a.confidence for a in query_all_relations(reader, encoded, entities, 0)
    }


@pytest.mark.parametrize("text", ["Leeds", "Ada Brenner is a chemist", TEXT, TEXT * 30], ids=len)
def test_exported_graphs_match_pytorch_at_any_length(reader, exported, text):
    entities, expected = predict_confidences(reader, text)
    actual = predict_confidences(exported, text, entities)[1]
    assert entities
    assert [e.mentions for e in predict_confidences(exported, text)[0]] == [e.mentions for e in entities]
    assert all(abs(actual.get(key, 0) - expected.get(key, 0)) < 0.15 for key in actual | expected)


def test_concurrent_results_equal_sequential_results(exported):
    texts = [TEXT, "Raj Patel died in Kyoto.", TEXT * 3] * 3
    with ThreadPoolExecutor(4) as pool:
        concurrent_results = list(pool.map(lambda text: predict_confidences(exported, text), texts))
    assert concurrent_results == [predict_confidences(exported, text) for text in texts]


def test_batched_mention_groups_match_unbatched(reader):
    texts, runtime = [TEXT * 2, "Raj Patel died in Kyoto.", TEXT], reader._runtime
    inputs = [(encoded, decode_mentions(encoded)) for encoded in map(reader.encode, texts)]

    def predict_answers(index):
        return {
            (a.subject, a.relation, a.object, a.evidence)
            for a in query_all_relations(reader, *inputs[index], 0.3 + index / 10)
        }

    with ThreadPoolExecutor(3) as pool, runtime._device_lock:
        calls = [pool.submit(predict_answers, index) for index in range(3)]
        while len(runtime._waiting) < len(calls):
            time.sleep(0.001)
    assert [call.result() for call in calls] == [predict_answers(index) for index in range(3)]


@pytest.fixture
def run_queued_windows(tiny_encoder):
    """Runs windows that all arrive while the device is busy. Returns their states, and the size of each batch."""
    weights = initialize_weights(PretrainedEncoder(name=str(tiny_encoder)), (load_built_in_relations()["P19"],))
    runtime = BatchingRuntime(weights.network, CPU)

    def run(strings, max_batch_size):
        texts = [weights.vocabulary.tokenize_text(string) for string in strings]
        rows, sizes = [make_window_arrays(text, split_into_windows(text)[0], weights.vocabulary) for text in texts], []

        def limit_batch_size(_, inputs):
            if len(inputs[0]) > max_batch_size:
                raise torch.OutOfMemoryError
            sizes.append(len(inputs[0]))

        with weights.network.encoder.register_forward_pre_hook(limit_batch_size), ThreadPoolExecutor(8) as pool:
            with runtime._device_lock:
                calls = [pool.submit(runtime.run, Program.ENCODE, row) for row in rows]
                while len(runtime._waiting) < len(rows):
                    time.sleep(0.001)
            return [call.result()[0].numpy() for call in calls], sizes

    return run


@pytest.mark.parametrize(("max_batch_size", "batches"), [(8, [4]), (2, [2, 2]), (1, [1, 1, 1, 1])])
def test_concurrent_windows_are_batched_and_split_on_out_of_memory(run_queued_windows, max_batch_size, batches):
    strings = [TEXT, "Leeds", TEXT * 2, "Raj Patel died in Kyoto."]
    states, sizes = run_queued_windows(strings, max_batch_size)
    assert sizes == batches
    for string, batched in zip(strings, states, strict=True):
        np.testing.assert_allclose(batched, run_queued_windows([string], 1)[0][0], atol=0.1)


def test_runtime_recovers_after_single_window_out_of_memory(run_queued_windows):
    with pytest.raises(torch.OutOfMemoryError):
        run_queued_windows([TEXT, "Leeds"], 0)
    assert run_queued_windows([TEXT], 1)[1] == [1]
