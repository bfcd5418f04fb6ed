"""The parent's end of a warden: a folder and one process in it, neither of which outlives the parent."""

import json
import os
import select
import subprocess
import sys
from pathlib import Path

from fipa_negotiation.errors import UnavailableError


class Ward:
    def __init__(self) -> None:
        # In a session of its own, so that Ctrl-C reaches us alone and we stop the agents first.
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("warden.py"))]
        self.warden = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert self.warden.stdout
        try:
            if not (folder := os.fsdecode(self.warden.stdout.readline().rstrip(b"\n"))):
                raise UnavailableError("no-server", "cannot make a temporary folder", "Check TMPDIR.")
        except BaseException:
            self.close()
            raise
        self.folder = Path(folder)

    def run(self, command: list[str]) -> None:
        assert self.warden.stdin
        self.warden.stdin.write(f"{json.dumps(command)}\n".encode())
        self.warden.stdin.flush()

    @property
    def exited(self) -> bool:
        """The warden closes its output when the process exits."""
        assert self.warden.stdout
        return bool(select.select([self.warden.stdout], [], [], 0)[0])

    def last_words(self) -> str:
        log = self.folder / "log"
        last = " ".join(log.read_text(errors="replace").splitlines()[-3:]) if log.exists() else ""
        return last or "it said nothing"

    def close(self) -> None:
        """Kill the process with SIGKILL, and remove the folder."""
        if self.warden.returncode is None:
            self.warden.communicate(b"\n")
