"""A throw-away PostgreSQL server on loopback, from Debian's binaries."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from psycopg import sql

from tests.conftest import need


def binaries():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return found[-1].parent if found else None


def _owner():
    """PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    try:
        user = pwd.getpwnam("postgres")
    except KeyError:
        user = pwd.getpwnam("nobody")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


class Postgres:
    """Running once it is made. The test that makes it is skipped where PostgreSQL is missing."""

    def __init__(self):
        self._bin, self._owner, self._process = binaries(), _owner(), None
        need(self._bin, "PostgreSQL is not installed")
        self.password = secrets.token_hex(12)
        self._folder = Path(tempfile.mkdtemp(prefix="fipa-postgres-"))  # Another user cannot enter pytest's folders.
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        try:
            self._initialise()
            self.start()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def url(self, database):
        """Make an empty database, in place of any of that name, and give its URL as text."""
        name = sql.Identifier(database)
        with self.connect() as connection:
            connection.execute(sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(name))
            connection.execute(sql.SQL("CREATE DATABASE {}").format(name))
        return self._url(database)

    def connect(self, database="postgres"):
        return psycopg.connect(self._url(database), autocommit=True, connect_timeout=10)

    def start(self):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "shared_buffers": "16MB",
            "dynamic_shared_memory_type": "mmap",  # So that a killed server leaves nothing outside its folder.
            "fsync": "off",  # Tests kill processes, and never the machine.
        }
        command = [self._bin / "postgres", "-D", "data", *(f"--{name}={value}" for name, value in settings.items())]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log, **self._owner)
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), self.connect():
                return
            time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{(self._folder / 'log').read_text()}")

    def kill(self):
        """`kill -9` every process of the server."""
        children = self._suspend()
        self._signal(children, signal.SIGKILL)
        for child in children:  # The next server will not start while one of them has the shared memory.
            with suppress(psutil.NoSuchProcess):
                while child.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.01)
        self._process.kill()
        self._process.wait()

    @contextmanager
    def frozen(self):
        """The server's connections stay open, and it answers nothing."""
        children = self._suspend()
        try:
            yield
        finally:
            self._signal([*children, self._process], signal.SIGCONT)

    def close(self):
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGQUIT)
            try:
                self._process.wait(10)
            except subprocess.TimeoutExpired:
                self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _initialise(self):
        (self._folder / "password").write_text(self.password)
        if self._owner:
            for path in self._folder, self._folder / "password":
                os.chown(path, self._owner["user"], self._owner["group"])
        options = "-D data -U tester --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync"
        command = [self._bin / "initdb", *options.split()]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._owner)

    def _url(self, database):
        return f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/{database}"

    def _suspend(self):
        self._process.send_signal(signal.SIGSTOP)  # First, so that it starts no more children.
        children = psutil.Process(self._process.pid).children()
        self._signal(children, signal.SIGSTOP)
        return children

    @staticmethod
    def _signal(processes, number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
