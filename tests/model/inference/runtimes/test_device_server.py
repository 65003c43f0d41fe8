import gc
import socket
import threading
from contextlib import closing

import numpy as np
import pytest

from qa4ie_model.config import SHIPPED_READER
from qa4ie_model.devices import Device
from qa4ie_model.errors import ModelError
from qa4ie_model.inference.encoded import decode_mentions
from qa4ie_model.inference.processes import Client, ProcessError, ServerProcess
from qa4ie_model.inference.reader import Reader
from qa4ie_model.inference.runtimes.device_server import DeviceServer
from qa4ie_model.inference.runtimes.selection import use_device_process
from qa4ie_model.training.validation import query_all_relations

TEXT = "Mia Lund is a chemist. " + "She was born in Porto in 1971, and studied at the university there. " * 3


@pytest.fixture(scope="module")
def server():
    return DeviceServer(Device.CPU)


@pytest.fixture(scope="module")
def remote_reader(server, tmp_path_factory):
    """The server runs in a thread, so that tests can inspect it."""
    address, listener = str(tmp_path_factory.mktemp("device") / "socket"), socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen()
    threading.Thread(target=server.serve, args=[listener], daemon=True).start()
    with use_device_process(Client(address)):
        return Reader.load(SHIPPED_READER, Device.CPU)


def test_answers_equal_those_of_the_local_runtime(reader, remote_reader):
    entities = decode_mentions(reader.encode(TEXT))
    expected, actual = (query_all_relations(r, r.encode(TEXT), entities, 0.1) for r in (reader, remote_reader))
    assert actual == expected != []


def test_prefetching_gives_the_windows_of_sequential_encoding(reader, remote_reader):
    text = TEXT + TEXT.removeprefix("Mia Lund is a chemist. ") * 35
    expected, actual = reader.encode(text), remote_reader.encode(text)
    assert actual.windows == expected.windows
    assert len(actual.windows) > 4 and actual.windows[-1].antecedent
    np.testing.assert_array_equal(actual.tags.argmax(1), expected.tags.argmax(1))


def test_states_stay_in_the_server_until_the_document_is_released(server, remote_reader):
    first_id = remote_reader.encode(TEXT).states[0].id
    assert first_id in server.states
    gc.collect()
    encoded = remote_reader.encode(TEXT)
    assert list(server.states) == [encoded.states[0].id]
    server.states.clear()
    with pytest.raises(ProcessError, match="word states"):
        remote_reader.merge_mentions(encoded, decode_mentions(encoded))


def test_process_that_cannot_start_fails_the_load():
    with (
        closing(ServerProcess("qa4ie_model.no_such_module", None)) as process,
        use_device_process(process.client),
        pytest.raises(ModelError, match="ended while it was loading"),
    ):
        Reader.load(SHIPPED_READER, Device.CPU)
