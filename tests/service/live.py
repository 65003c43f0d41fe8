"""Runs the service on a free port in this process, so that the reader is loaded only once."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from qa4ie.api.app import create_app
from qa4ie.core.settings import Settings
from qa4ie.pipeline.pipeline import Pipeline
from qa4ie_linker import Linker
from tests.service.servers import wait_until


@contextmanager
def run_live_service(pipeline, data_directory, **options):
    settings = Settings(data_dir=data_directory, **options)
    service_pipeline = Pipeline(pipeline.reader, pipeline.recognizer, Linker(data_directory))
    service_pipeline.warm_up = lambda: None
    server = uvicorn.Server(uvicorn.Config(create_app(service_pipeline, settings), log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_until(lambda: server.started, "the service")
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
