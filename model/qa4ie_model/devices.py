"""Describes the hardware. PyTorch is imported only if there is a GPU driver, or for a PyTorch computation."""

import ctypes
import math
import os
from contextlib import suppress
from enum import StrEnum, auto
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from qa4ie_model.errors import ModelError

if TYPE_CHECKING:
    import torch

CGROUP_DIRECTORY = Path("/sys/fs/cgroup")


class Device(StrEnum):
    """Stands in for `torch.device` without importing PyTorch, whose functions accept it as a string."""

    CPU = auto()
    CUDA = auto()

    @property
    def type(self) -> str:
        return self.value


type AnyDevice = Device | torch.device


def choose_device(name: str) -> Device:
    """Resolves `cpu`, `cuda` or `auto`. Raises ModelError for `cuda` without a GPU."""
    if name == "cuda" or (name == "auto" and _has_gpu_driver()):
        import torch

        if torch.cuda.is_available():
            return Device.CUDA
        if name == "cuda":
            raise ModelError("The device is set to cuda, but PyTorch finds no GPU. Set it to cpu or auto.")
    return Device.CPU


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists()  # ROCm, which PyTorch also calls cuda
    return True


@cache
def get_core_count() -> int:
    """Counts the cores that the container's quota, the process's affinity and OMP_NUM_THREADS allow."""
    # joblib.cpu_count does the same, but importing it takes a tenth of a command's start-up time.
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "")))
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:  # cgroup v2 and v1
        with suppress(OSError, ValueError):
            quota, period = (int(value) for name in names for value in (CGROUP_DIRECTORY / name).read_text().split())
            limits.append(math.ceil(quota / period))
    return min(limit for limit in limits if limit > 0)


def get_reader_concurrency(device: AnyDevice) -> int:
    """Returns how many texts to read at once. On a GPU their windows are batched, and CPU work overlaps GPU work."""
    return 32 if device.type == "cuda" else get_core_count()


def has_vnni() -> bool:
    """Returns whether the processor is known to have AVX-512 VNNI. Only Linux reports it."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return "avx512_vnni" in next((line for line in lines if line.startswith("flags")), "").split()
    return False


def has_fast_bfloat16(device: AnyDevice) -> bool:
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
