"""Asks the server for a process. As a script it is the stand-in, and so it imports next to nothing."""

import marshal
import os
import select
import signal
import socket
import sys

ADDRESS = "WARM_SERVER"


class Process:
    """Like a `Popen` of Python with these arguments: `-m MODULE`, `-c CODE` or a script, and then its own.

    The streams are open files. It is killed when the process that asked for it ends.
    """

    def __init__(self, arguments, *, env=None, cwd=".", stdin=None, stdout=None, stderr=None):
        self.args, self.returncode = [os.fspath(argument) for argument in arguments], None
        streams = [stream.fileno() if stream else number for number, stream in enumerate((stdin, stdout, stderr))]
        request = marshal.dumps((self.args, dict(os.environ if env is None else env), os.path.abspath(cwd)))
        lifeline, self._lifeline = os.pipe()
        self._server = socket.socket(socket.AF_UNIX)
        self._server.connect(os.environ[ADDRESS])
        socket.send_fds(self._server, [b"."], [*streams, lifeline])
        os.close(lifeline)
        self._server.sendall(request)
        self._server.shutdown(socket.SHUT_WR)
        self.pid = self._number()

    def poll(self):
        return self._collect(0)

    def wait(self, timeout=None):
        if self._collect(timeout) is None:
            raise TimeoutError(f"{self.args} still runs after {timeout} s")
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _collect(self, timeout):
        if self.returncode is None:
            (watch := select.poll()).register(self._server, select.POLLIN)
            if watch.poll(timeout and timeout * 1000):
                self.returncode = self._number()
                self._server.close()
                os.close(self._lifeline)
        return self.returncode

    def _number(self):
        if not (said := self._server.recv(4, socket.MSG_WAITALL)):
            raise ConnectionError("the server of warm processes has ended")
        return int.from_bytes(said, signed=True)


def stand_in():
    passed_on = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
    signal.pthread_sigmask(signal.SIG_BLOCK, passed_on)
    process = Process(sys.argv[1:])
    for number in passed_on:
        signal.signal(number, lambda number, _: os.kill(process.pid, number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, passed_on)
    if (code := process.wait()) < 0:
        if -code in passed_on:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


if __name__ == "__main__":
    stand_in()
