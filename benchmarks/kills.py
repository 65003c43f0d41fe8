"""Whether the store loses an acknowledged write when its process is killed under load.

python -m benchmarks.kills DIRECTORY [--kills N]

Four threads of a child process store, replace and delete documents and review facts in DIRECTORY, or in the database of
QA4IE_DATABASE_URL. They report each write before it starts and after it returns. The child gets SIGKILL at a random
time, and the store is then compared with the reports. It does not simulate a power failure.
"""

import json
import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NoReturn

import typer

from benchmarks.store import make_extraction
from qa4ie.core.settings import Settings
from qa4ie.fact_store import FactStore
from qa4ie.store import documents
from qa4ie.store.store import Store
from qa4ie_linker import Linker
from tests.service.store.verification import assert_equals_rebuilt

_THREAD_COUNT, _IDS_PER_THREAD = 4, 3
_FACT_COUNT = 20
_MAX_DELAY_SECONDS = 0.15  # from the first acknowledgement to the kill

# A document's text and its number of rejected facts, or None if it is not stored.
type State = list[str | int] | None


def read_state(store: Store, api: FactStore, id_: str) -> State:
    with store.database.begin_read() as connection:
        document = documents.find_document(connection, id_)
    if document is None:
        return None
    return [document.record.text or "", len(api.list_facts(document=id_, review="rejected", limit=1000)["facts"])]


def write_forever(store: Store, api: FactStore, ids: list[str], rng: random.Random, pipe: int) -> NoReturn:
    def report(id_: str, is_acknowledged: bool, state: State) -> None:
        os.write(pipe, json.dumps([id_, is_acknowledged, state]).encode() + b"\n")

    while True:
        id_, operation = rng.choice(ids), rng.choice(["store", "store", "review", "delete"])
        state = read_state(store, api, id_)
        if state is None or operation == "store":
            request, result = make_extraction(rng.randrange(1, 10**6), id_)
            report(id_, False, state := [request.text, 0])
            store.save_result(request, result.with_facts(result.facts[:_FACT_COUNT]), store.get_ontology(None))
        elif operation == "review":
            fact = api.list_facts(document=id_, limit=1)["facts"][0]
            report(id_, False, state := [state[0], int(state[1]) + 1])
            api.review_fact(fact["id"], "rejected")
        else:
            report(id_, False, state := None)
            api.delete_document(id_)
        report(id_, True, state)


def run_until_killed(settings: Settings, ids: list[str], rng: random.Random) -> list[tuple[str, bool, State]]:
    """Returns the child's reports, in order."""
    read_end, write_end = os.pipe()
    seed = rng.random()
    if (pid := os.fork()) == 0:
        try:
            threading.excepthook = lambda failure: (print(repr(failure.exc_value), flush=True), os._exit(1))
            store = Store(settings)
            api = FactStore(store, Linker(settings.data_dir))
            for index in range(_THREAD_COUNT):
                arguments = store, api, ids[index::_THREAD_COUNT], random.Random(seed + index), write_end
                threading.Thread(target=write_forever, args=arguments).start()
            signal.pause()
        finally:
            os._exit(1)
    os.close(write_end)
    with os.fdopen(read_end) as pipe:
        reports = [json.loads(pipe.readline())]
        while not reports[-1][1]:
            reports.append(json.loads(pipe.readline()))
        time.sleep(rng.uniform(0, _MAX_DELAY_SECONDS))
        os.kill(pid, signal.SIGKILL)
        if not os.WIFSIGNALED(os.waitpid(pid, 0)[1]):
            raise RuntimeError("A write failed before the kill.")
        return reports + list(map(json.loads, pipe))


def main(directory: Path, kills: int = 200) -> None:
    settings, rng, counts = Settings(data_dir=directory), random.Random(0), Counter[str]()
    ids = [f"document-{index}" for index in range(_THREAD_COUNT * _IDS_PER_THREAD)]
    allowed_states: dict[str, list[State]] = {id_: [None] for id_ in ids}
    for kill_number in range(1, kills + 1):
        for id_, is_acknowledged, state in run_until_killed(settings, ids, rng):
            allowed_states[id_] = [state] if is_acknowledged else [*allowed_states[id_], state]
            counts["acknowledged writes"] += is_acknowledged
        with closing(Store(settings)) as store:
            api = FactStore(store, Linker(settings.data_dir))
            for id_ in ids:
                state = read_state(store, api, id_)
                counts["interrupted writes"] += len(allowed_states[id_]) - 1
                counts["lost or partial writes"] += state not in allowed_states[id_]
                allowed_states[id_] = [state]
            if kill_number % 20 == 0 or kill_number == kills:
                assert_equals_rebuilt(store.database)
                print(json.dumps({"kills": kill_number, **counts}), flush=True)


if __name__ == "__main__":
    typer.run(main)
