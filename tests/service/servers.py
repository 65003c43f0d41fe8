"""Real PostgreSQL, Redis and nginx processes, each on a free loopback port."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import psycopg
import pytest

ROOT = Path(__file__).parents[2]


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, description, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out after {timeout} s waiting for {description}"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_executable(name, *directories):
    path = os.pathsep.join([*directories, os.environ["PATH"]])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed; .ci/servers installs it")


class Server:
    """A process that a test may stop and start again."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = find_free_port()
        # Not under pytest's temporary directory, which is private: under root, the servers run as another user.
        self.directory = Path(tempfile.mkdtemp(prefix="qa4ie-test-"))
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.directory, self.user)
        self.log_path = self.directory / "log"

    def start(self):
        with self.log_path.open("ab") as log:
            if self.user:
                shutil.chown(self.log_path, self.user)
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.directory, user=self.user)
        wait_until(lambda: self.process.poll() is not None or self.is_ready(), self.command[0])
        assert self.process.poll() is None, self.log_path.read_text()

    def is_ready(self):
        return is_listening(self.port)

    def stop(self, signal_number=None):
        self.process.send_signal(signal_number or self.stop_signal)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # immediate shutdown: the fastest, and equivalent to a crash

    def __init__(self):
        directories = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)  # noqa: PTH207
        initdb, postgres = find_executable("initdb", *directories), find_executable("postgres", *directories)
        super().__init__()
        setup = [initdb, "-D", "data", "-U", "qa4ie", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run(setup, cwd=self.directory, user=self.user, check=True, capture_output=True)
        # -F disables fsync, which matters only if the operating system crashes.
        self.command = [postgres, "-F", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.url = f"postgresql://qa4ie:postgres-secret@127.0.0.1:{self.port}/postgres"
        self._schema_numbers = count()

    def create_database(self):
        """Returns the URL of a new schema, which is much cheaper to create than a database."""
        name = f"store{next(self._schema_numbers)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def is_ready(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Server):
    def __init__(self):
        executable = find_executable("redis-server")
        super().__init__()
        self.url = f"redis://:redis-secret@127.0.0.1:{self.port}/0"
        self.command = [executable, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.command += ["--requirepass", "redis-secret"]


class Nginx(Server):
    """Runs deploy/nginx.conf with local ports and directories, and the given string replacements."""

    def __init__(self, ports, replacements=()):
        executable = find_executable("nginx", "/usr/sbin")
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        modules = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        temp_paths = "".join(f"{module}_temp_path {module};" for module in modules)
        configuration = (ROOT / "deploy/nginx.conf").read_text()
        replicas = [(f"api-{number}:8000", f"127.0.0.1:{port}") for number, port in enumerate(ports, 1)]
        for old, new in [
            *replicas,
            ("listen 8080", f"listen 127.0.0.1:{self.port}"),
            ("http {", "http {" + temp_paths),
            *replacements,
        ]:
            assert old in configuration
            configuration = configuration.replace(old, new)
        (self.directory / "nginx.conf").write_text(configuration)
        self.command = [
            executable,
            "-e",
            "stderr",
            "-p",
            self.directory,
            "-c",
            "nginx.conf",
            "-g",
            "daemon off; pid pid;",
        ]
