"""Owns one throw-away server and its folder, and removes both when its standard input closes.

That pipe closes however the parent ends, even by SIGKILL. It runs as a script with the standard
library alone. It prints its folder, then reads one line: the server's command, as JSON.
A further line also ends it, since a forked child of the parent may be holding the pipe open.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading


def _report_exit(server: "subprocess.Popen[bytes]") -> None:
    server.wait()
    os.close(sys.stdout.fileno())


def main() -> None:
    for name in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(name, lambda *_: sys.exit(1))
    folder, server = tempfile.mkdtemp(prefix="fipa-negotiation-"), None
    try:
        print(folder, flush=True)
        if line := sys.stdin.readline().strip():
            with open(os.path.join(folder, "log"), "wb") as log:
                server = subprocess.Popen(
                    json.loads(line),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=folder,
                    env=os.environ | {"TMPDIR": folder},
                    process_group=0,
                )
            threading.Thread(target=_report_exit, args=(server,), daemon=True).start()
            sys.stdin.readline()
    finally:
        if server and server.poll() is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)


if __name__ == "__main__":
    main()
