"""Real processes that skip their imports: each is forked from one server that has made them already.

    process = Process(["-m", "fipa_negotiation", "agent", path], stdout=log, stderr=log)
    subprocess.run([*PYTHON, "script.py"], capture_output=True)

`Process` has the pid of the program itself. `PYTHON`, and the commands on `path()`, start a stand-in, which passes on
the usual signals and the exit code, and with which the program dies. A test of what gets imported, of a process's
family, or of a PYTHON* variable must start `sys.executable` instead.
"""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.warm import client
from tests.support.warm.client import Process

__all__ = ["PYTHON", "Process", "path", "serving"]

PYTHON = [sys.executable, "-IS", client.__file__]
_HERE = Path(__file__).parent


def path():
    """A PATH on which `fipa-negotiation` is warm, and `python` is that of the tests."""
    return os.pathsep.join([str(_HERE / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])


@contextmanager
def serving():
    """The server, for this process and all that it starts. It imports nothing until it is first asked."""
    with TemporaryDirectory(prefix="fipa-") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/warm")
        listener.listen()
        with subprocess.Popen(
            [sys.executable, "-P", _HERE / "server.py", str(listener.fileno())],
            env=os.environ | {"PYTHONPATH": str(_HERE.parents[2]), "TMPDIR": folder},
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        ) as server:
            listener.close()
            os.environ[client.ADDRESS] = address
            try:
                yield
            finally:
                del os.environ[client.ADDRESS]
                server.kill()
