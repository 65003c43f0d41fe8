import os

import pytest

from qa4ie_model import devices


@pytest.mark.parametrize(
    ("files", "thread_limit", "expected_count"),
    [
        ({}, "", 8),
        ({}, "3", 3),
        ({"cpu.max": "150000 100000"}, "4", 2),
        ({"cpu.max": "max 100000"}, "0", 8),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, "", 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, "16", 8),
    ],
)
def test_core_count_is_the_smallest_limit(tmp_path, monkeypatch, files, thread_limit, expected_count):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(devices, "CGROUP_DIRECTORY", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", thread_limit)
    assert devices.get_core_count.__wrapped__() == expected_count
