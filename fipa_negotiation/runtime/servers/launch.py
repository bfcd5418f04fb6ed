"""Starts a throw-away server under a warden, and waits until it listens."""

import asyncio
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.runtime.servers.certificate import CERTIFICATE, KEY, write_certificate

HOST, DOMAIN = "127.0.0.1", "localhost"
_START_TIMEOUT = 60
_HERE = Path(__file__).parent

_PROSODY = """\
run_as_root = {root}
data_path = {folder}; certificates = {folder}
log = {{ warn = "*console" }}
interfaces = {{ "{host}" }}; c2s_ports = {{ {port} }}
modules_enabled = {{ "roster", "saslauth", "tls", "disco", "ping", "register" }}
modules_disabled = {{ "s2s" }}
allow_registration = true; authentication = "internal_hashed"
network_settings = {{ nagle = false }}
gc = {{ mode = "incremental", threshold = 200, speed = 200 }}
VirtualHost "{domain}"
  ssl = {{ key = {key}, certificate = {certificate} }}
"""


def _embedded(folder: Path, port: int) -> list[str]:
    return [sys.executable, "-P", str(_HERE / "embedded.py"), str(port)]


def _prosody(folder: Path, port: int) -> list[str]:
    if (program := shutil.which("prosody")) is None:
        raise UnavailableError("no-server", "prosody is not installed", "Install it, or use the embedded bus.")
    paths = {"folder": folder, "key": folder / KEY, "certificate": folder / CERTIFICATE}
    quoted = {name: json.dumps(str(path), ensure_ascii=False) for name, path in paths.items()}
    config = _PROSODY.format(root=json.dumps(os.geteuid() == 0), host=HOST, port=port, domain=DOMAIN, **quoted)
    (folder / "prosody.cfg.lua").write_text(config)
    return [program, "-F", "--config", str(folder / "prosody.cfg.lua")]


SERVERS = {"embedded": _embedded, "prosody": _prosody}


class Server:
    """It starts when made, so that other work can go on until `ready` is awaited."""

    def __init__(self, kind: str, port: int | None = None) -> None:
        self.kind, self.port = kind, port or _free_port()
        # In a session of its own, so that Ctrl-C reaches us alone and we stop the agents first.
        command = [sys.executable, "-I", "-S", str(_HERE / "warden.py")]
        self._warden = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert self._warden.stdin and self._warden.stdout
        try:
            if not (folder := os.fsdecode(self._warden.stdout.readline().rstrip(b"\n"))):
                raise UnavailableError("no-server", "cannot make a temporary folder", "Check TMPDIR.")
            self.folder = Path(folder)
            self.ca_file = write_certificate(self.folder)
            self._warden.stdin.write(f"{json.dumps(SERVERS[kind](self.folder, self.port))}\n".encode())
            self._warden.stdin.flush()
        except BaseException:
            self.close()
            raise

    async def ready(self) -> None:
        assert self._warden.stdout
        deadline = time.monotonic() + _START_TIMEOUT
        # The warden closes its output when the server exits.
        while time.monotonic() < deadline and not select.select([self._warden.stdout], [], [], 0)[0]:
            with socket.socket() as probe:
                if probe.connect_ex((HOST, self.port)) == 0:
                    return
            await asyncio.sleep(0.02)
        log = self.folder / "log"
        last = " ".join(log.read_text(errors="replace").splitlines()[-3:]) if log.exists() else ""
        cause = f"the {self.kind} server did not start: {last or 'it said nothing'}"
        raise UnavailableError("no-server", cause, "Run it again, or try another --bus.")

    def close(self) -> None:
        if self._warden.returncode is None:
            self._warden.communicate(b"\n")

    async def __aenter__(self) -> Self:
        try:
            await self.ready()
        except BaseException:
            self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
