"""Runs `qa4ie` in a fork of a process with the reader preloaded, which is ten times faster than a cold start."""

import os
import sys
import tempfile
from pathlib import Path

import uvicorn.protocols.http.h11_impl  # noqa: F401

import qa4ie.api.app  # noqa: F401
from qa4ie.cli import main
from qa4ie.core.settings import Settings
from qa4ie.pipeline.parallel import ParallelPipeline
from qa4ie.pipeline.pipeline import Pipeline

os.environ["OMP_NUM_THREADS"] = "1"  # a thread pool does not survive a fork
with tempfile.TemporaryDirectory() as _directory:
    PRELOADED_PIPELINE = Pipeline.load(Settings(data_dir=Path(_directory), model=None, device="cpu", spacy_model=None))
    PRELOADED_PIPELINE.linker.snapshot()  # builds the starter index once for all forks


def run_cli(arguments, environment, log_path, cached_results):
    """If given, `cached_results` maps texts to extraction results, so that the process spends its time storing."""
    from qa4ie_linker import Linker

    os.environ.update(environment)
    descriptor = os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream in 1, 2:
        os.dup2(descriptor, stream)
    pipeline = Pipeline(PRELOADED_PIPELINE.reader, PRELOADED_PIPELINE.recognizer, Linker(Settings().data_dir))
    pipeline.warm_up = lambda: None
    if cached_results:
        pipeline.run = lambda request, _: cached_results[request.text]
    if not Settings().workers:
        ParallelPipeline.load = Pipeline.load = lambda *_: pipeline
    sys.argv = ["qa4ie", *arguments]
    main()
