"""Imports the package and its libraries once, and forks a process for each request. It never starts a thread.

A request brings the three streams, a lifeline, the arguments, the environment and the folder. The answer is the pid,
and later the exit code. The server ends when its standard input closes.
"""

import atexit
import fcntl
import gc
import marshal
import os
import pkgutil
import re
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from importlib import import_module
from random import Random
from types import ModuleType

# Few processes need these, or importing them does something.
LEFT_OUT = re.compile(
    r"\.(__main__|negmas|aioxmpp|migrations|llm|advisor|payments|display|analysis|lab|report|fixtures)\b|plot"
)
LIBRARIES = (
    *("pyjabber.server", "uvloop", "uvicorn.protocols.http.auto", "uvicorn.lifespan.on", "anyio.from_thread"),
    *(f"slixmpp.features.feature_{name}" for name in ("bind", "mechanisms", "session", "starttls")),
    *(f"slixmpp.plugins.xep_{number:04}" for number in (77, 199, 363)),
)


def import_package(package):
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if not LEFT_OUT.search(found.name):
            with suppress(ImportError):  # An extra may be missing.
                module = import_module(found.name)
                if found.ispkg:
                    import_package(module)


def build_models(model):
    for kind in model.__subclasses__():
        if kind.__module__.startswith("fipa_negotiation."):
            kind.model_rebuild(raise_errors=False)
            build_models(kind)


def rehearse():
    """Much else is made at its first use. The simulator can negotiate without a thread."""
    import typer.main

    from fipa_negotiation.cli.main import app
    from fipa_negotiation.simulation.faults import Mix
    from fipa_negotiation.simulation.run import run_seed
    from fipa_negotiation.simulation.worlds import WORLDS

    typer.main.get_command = cache(typer.main.get_command)
    typer.main.get_command(app)
    run_seed(0, plan=WORLDS["vickrey"][0](Random(0)), mix=Mix())


def warm_up():
    gc.disable()
    import_package(import_module("fipa_negotiation"))
    for name in LIBRARIES:
        import_module(name)
    build_models(import_module("pydantic").BaseModel)
    rehearse()
    assert threading.active_count() == 1, "a fork would lose the other threads"
    gc.freeze()
    gc.enable()


def reap(*_):
    """Ignoring the signal would do too, but `time` would then leave out what the processes have used."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def accept(listener):
    """Returns a connection, in a new process."""
    signal.signal(signal.SIGCHLD, reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        if not gc.get_freeze_count():
            warm_up()
        connection, _ = listener.accept()
        if not os.fork():
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return connection
        connection.close()
    os._exit(0)


def supervise(connection):
    """Returns the request, in a new process. This one stays behind, to tell how that one ends."""
    _, descriptors, *_ = socket.recv_fds(connection, 1, 4)
    with connection.makefile("rb") as rest:
        request = marshal.loads(rest.read())
    if not (pid := os.fork()):
        connection.close()
        return descriptors, *request
    for descriptor in (0, 1, 2, *descriptors):
        os.close(descriptor)
    with suppress(OSError):
        connection.sendall(pid.to_bytes(4))
        ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        code = ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
        connection.sendall(code.to_bytes(4, signed=True))
        (watch := select.poll()).register(connection, select.POLLHUP)
        watch.poll()  # Until the client knows, it may still signal the pid.
    os.waitpid(pid, 0)
    os._exit(0)


def die_with(lifeline):
    """The kernel kills this process, even if it is stopped, at the moment that the pipe's other end closes."""
    os.set_inheritable(lifeline, False)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    (watch := select.poll()).register(lifeline)
    if watch.poll(0):
        os._exit(1)


def take_over(streams, env, cwd):
    for number, (name, descriptor) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(descriptor, number)
        os.close(descriptor)
        errors = getattr(sys, name).errors
        stream = open(number, "w" if number else "r", 1, errors=errors, closefd=False)  # noqa: SIM115
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd)
    tempfile.tempdir = None
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))


def run(first, *rest):
    if first == "-m":
        sys.argv, sys.path[:0] = [*rest], [os.getcwd()]
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv, sys.path[:0] = [first, *rest[1:]], [""]
        sys.modules["__main__"] = program = ModuleType("__main__")
        exec(rest[0], vars(program))
    else:
        sys.argv, sys.path[:0] = [first, *rest], [os.path.dirname(os.path.abspath(first))]
        runpy.run_path(first, run_name="__main__")


def main():
    code = 1

    @atexit.register
    def leave():
        """It runs after all other exit handlers. Taking the modules apart would cost more than most commands do."""
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        os._exit(code)

    (*streams, lifeline), arguments, env, cwd = supervise(accept(socket.socket(fileno=int(sys.argv[1]))))
    die_with(lifeline)
    take_over(streams, env, cwd)
    try:
        run(*arguments)
        code = 0
    except SystemExit as end:
        if isinstance(end.code, int | None):
            code = end.code or 0
        else:
            print(end.code, file=sys.stderr)


if __name__ == "__main__":
    main()
