"""Python subprocesses, and supervised servers among them.

A server listens on a Unix socket in a directory that only this user can open, so messages can be pickles.
"""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

SUPPORTS_SERVERS = os.name == "posix"
MAX_RESTART_DELAY_SECONDS = 60

logger = logging.getLogger(__name__)


class ProcessError(RuntimeError):
    """A server process ended during a call. Its replacement may succeed."""


def start_module(
    module: str, *arguments: object, environment: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.Popen[bytes]":
    """Runs `python -m module` with this process's import path. Unlike `multiprocessing`, it never runs `__main__`."""
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), **(environment or {})}
    return subprocess.Popen([sys.executable, "-P", "-m", module, *map(str, arguments)], env=variables, **options)


class Client:
    """A thread-safe pool of connections to the server at `address`."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._idle_connections: list[Connection] = []

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Yields a connection for one exchange. An exception closes it. Raises ProcessError if the server ends."""
        try:
            connection = self._take_connection()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
        except (EOFError, OSError) as error:
            raise ProcessError("A worker process ended during the call.") from error
        self._idle_connections.append(connection)

    def _take_connection(self) -> Connection:
        with suppress(IndexError):
            # An idle connection is readable only if its server has ended.
            while (connection := self._idle_connections.pop()).poll():
                connection.close()
            return connection
        with socket.socket(socket.AF_UNIX) as client_socket:
            client_socket.setblocking(True)  # the host may have set a default timeout
            client_socket.connect(self.address)
            return Connection(client_socket.detach())


class ServerProcess:
    """Runs `module`, which must call `run_server`, and restarts it whenever it ends.

    This process owns the listening socket, so a client that connects during a restart waits for the replacement.
    """

    def __init__(self, module: str, config: object, environment: Mapping[str, str] | None = None) -> None:
        self._module, self._config, self._environment = module, config, environment
        self._directory = tempfile.mkdtemp(prefix="qa4ie-")
        self.client = Client(str(Path(self._directory, "socket")))
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.client.address)
        self._listener.listen(socket.SOMAXCONN)
        self._listener.setblocking(False)
        self.is_ready = False
        self.process: subprocess.Popen[bytes] | None = None
        self._closed, self._process_lock = threading.Event(), threading.Lock()
        self._supervisor = threading.Thread(target=self._supervise, name="supervisor", daemon=True)
        self._supervisor.start()

    def close(self) -> None:
        """Kills the server. Calls in progress raise ProcessError."""
        with self._process_lock:
            self._closed.set()
            if self.process:
                self.process.kill()
        if threading.current_thread() is not self._supervisor:  # a finalizer may run in any thread
            self._supervisor.join()
        self._listener.close()
        shutil.rmtree(self._directory, ignore_errors=True)

    def _supervise(self) -> None:
        delay = 0.0
        while not self._closed.wait(delay):
            was_ready = self._run_once()
            if self._closed.is_set():
                return
            status = self.process and self.process.returncode
            logger.error("The process %s ended with exit status %s, and will be replaced", self._module, status)
            delay = 0 if was_ready else min(2 * delay + 0.5, MAX_RESTART_DELAY_SECONDS)
            if not was_ready:
                with suppress(OSError):  # fail the waiting clients, since the next start may fail too
                    while True:
                        self._listener.accept()[0].close()

    def _run_once(self) -> bool:
        """Runs the server until it ends, and returns whether it became ready."""
        with suppress(EOFError, OSError):
            control, child_control = Pipe()
            with control:
                with child_control, self._process_lock:
                    if self._closed.is_set():
                        return False
                    descriptors = child_control.fileno(), self._listener.fileno()
                    self.process = start_module(
                        self._module,
                        *descriptors,
                        environment=self._environment,
                        pass_fds=descriptors,
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        process_group=0,  # Ctrl-C must reach only this process, which first finishes its requests
                    )
                control.send(self._config)
                self.is_ready = control.recv()
                self.process.wait()
        was_ready, self.is_ready = self.is_ready, False
        if self.process:
            self.process.wait()
        return was_ready


def run_server(create_server: Callable[[Any], Callable[[socket.socket], object]]) -> None:
    """The child's side of `ServerProcess`. It exits when the parent does, even if the parent is killed.

    Args:
        create_server: Takes the config. Returns a function that serves a non-blocking listening socket forever.
    """
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # an init system may signal every process of the service
    control, listener = Connection(int(sys.argv[1])), socket.socket(fileno=int(sys.argv[2]))
    config = control.recv()

    def exit_with_parent() -> NoReturn:
        control.poll(None)
        shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    serve = create_server(config)
    control.send(True)
    serve(listener)


def accept_connection(listener: socket.socket) -> Connection:
    """Accepts from a `listener` that is readable."""
    accepted = listener.accept()[0]
    accepted.setblocking(True)
    return Connection(accepted.detach())
