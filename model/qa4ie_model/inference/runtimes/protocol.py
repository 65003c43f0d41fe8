"""What a reader needs from a runtime. It imports no PyTorch."""

from enum import StrEnum, auto
from typing import Protocol

from qa4ie_model.preprocessing.batches import Arrays


class Program(StrEnum):
    """The name of a function in `programs.py`."""

    ENCODE = auto()
    SCORE_COREFERENCE = auto()
    POINT = auto()


class Runtime(Protocol):
    concurrency: int  # how many calls at once keep it busy
    prefers_batches: bool  # whether a few concurrent calls cost about as much as one

    def run(self, program: Program, inputs: Arrays) -> Arrays:
        """For one window or group, so with no batch axis. The outputs may be padded. Any thread may call it.

        The word states, which are the first output of `ENCODE` and the first input of the others, may stay on the
        device. A caller may only read their `shape` and pass them back.
        """


def select_outputs(program: Program, outputs: Arrays, index: int) -> Arrays:
    """Returns the part of a batch's `outputs` that belongs to the window or group at `index`."""
    return [output[output[:, 0] == index, 1:] if program is Program.POINT else output[index] for output in outputs]
