"""Real servers, started from the files in deploy/ with only paths, addresses and the domain replaced.

    with Federation() as (acme, partner):
        jid = acme.add_account("buyer", "secret")

Each process has a random loopback address of its own, so the standard ports are free. A domain is such an address,
so no DNS is needed. All share one CA by default, so any two domains federate. Nothing outlives the test process.
Ask for the fixture `prosody_installed` or `ejabberd_installed` first.
"""

import os
import secrets
import subprocess
import time
from contextlib import ExitStack

import psutil

from fipa_negotiation.runtime.servers import ejabberd
from fipa_negotiation.runtime.servers.launch import answers
from fipa_negotiation.runtime.servers.ward import Ward
from tests.support.certificates import Authority
from tests.support.cli import ROOT

AUTHORITY = Authority()
_SYSTEM_CAS = "/etc/ssl/certs/ca-certificates.crt"
_DISTRIBUTION_PORT = 5210


def _loopback_address():
    return "127." + ".".join(str(1 + secrets.randbelow(254)) for _ in range(3))


def _deployed(name, replacements):
    text = (ROOT / "deploy" / name).read_text()
    for old, new in replacements.items():
        assert old in text, f"deploy/{name} does not mention {old}"
        text = text.replace(old, str(new))
    return text


def _run(command, **options):
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


class _Process:
    """One server, whose folder outlasts its process."""

    port = 5222

    def __init__(self, stack, authority, domain=None):
        self.host, self._ward = _loopback_address(), None
        self.domain = domain or self.host
        keeper = Ward()
        stack.callback(keeper.close)
        stack.callback(self.kill)
        self.folder, self.ca_file = keeper.folder, keeper.folder / "ca.crt"
        authority.issue(self.domain, self.folder)
        self._command = self._configure()

    @property
    def running(self):
        return self._ward is not None

    @property
    def process(self):
        """A `psutil.Process`. Its `suspend()` freezes the server, and `resume()` thaws it."""
        return psutil.Process(self._ward.warden.pid).children()[0]

    def start(self):
        """Returns once it serves, with the data that it had."""
        self._launch()
        self._wait()

    def kill(self):
        """SIGKILL. Returns once it is dead."""
        ward, self._ward = self._ward, None
        if ward:
            ward.close()

    def _launch(self):
        assert not self.running, "it is running already"
        self._ward = Ward()
        self._ward.run(self._command)

    def _wait(self):
        deadline = time.monotonic() + 60
        while not answers(self.host, self.port, self.domain):
            assert time.monotonic() < deadline and not self._ward.exited, f"no server: {self._ward.last_words()}"
            time.sleep(0.02)


class Prosody(_Process):
    def add_account(self, user, password):
        """Returns the JID."""
        _run(["prosodyctl", "--config", self._config, "--root", "register", user, self.domain, password])
        return f"{user}@{self.domain}"

    def _configure(self):
        folders = ["/run/prosody", "/var/lib/prosody", "/etc/prosody/certs", "/var/log/prosody"]
        names = {_SYSTEM_CAS: self.ca_file, '"0.0.0.0"': f'"{self.host}"', "example.org": self.domain}
        settings = _deployed("prosody.cfg.lua", names | dict.fromkeys(folders, self.folder))
        self._config = self.folder / "prosody.cfg.lua"
        self._config.write_text(("run_as_root = true\n" if os.geteuid() == 0 else "") + settings)
        return ["prosody", "-F", "--config", str(self._config)]


class Ejabberd(_Process):
    def __init__(self, stack, authority, cookie, domain=None):
        super().__init__(stack, authority, domain)
        (self.folder / ".erlang.cookie").touch(0o600)
        (self.folder / ".erlang.cookie").write_text(cookie)

    def control(self, *arguments):
        """Runs an `ejabberdctl` command, through the function that the script calls."""
        words = ", ".join(str(list(word.encode())) for word in arguments)
        assert self._call(f"ejabberd_ctl process [[{words}]]") == "0", f"ejabberdctl {arguments[0]} failed"

    def flush(self):
        """Mnesia buffers its writes, so a kill could lose an account that was just made."""
        assert self._call("mnesia sync_log []") == self._call("dets sync [passwd]") == "ok"

    def _call(self, function):
        command = ["erl_call", "-address", f"{self.host}:{_DISTRIBUTION_PORT}", "-R"]
        return _run([*command, "-a", function], env=os.environ | {"HOME": str(self.folder)}).strip()

    def _configure(self):
        names = {_SYSTEM_CAS: self.ca_file, '"0.0.0.0"': f'"{self.host}"', "example.org": self.domain}
        (self.folder / ejabberd.CONFIG).write_text(_deployed("ejabberd.yml", names | {"/etc/ejabberd": self.folder}))
        # Nodes that agree on one distribution port need no epmd.
        distribution = ["-name", f"ejabberd@{self.host}", "-start_epmd", "false"]
        distribution += ["-erl_epmd_port", str(_DISTRIBUTION_PORT)]
        distribution += ["-kernel", "inet_dist_use_interface", f"{{{self.host.replace('.', ',')}}}"]
        return ejabberd.command(self.folder, *distribution)


def _start_together(processes):
    for process in processes:
        process._launch()
    for process in processes:
        process._wait()


class Federation:
    """Prosody processes with a domain each, which know each other by certificate. A sequence of its members."""

    def __init__(self, n=2, authority=AUTHORITY):
        self._count, self._authority = n, authority

    def __enter__(self):
        with ExitStack() as stack:
            self.members = [Prosody(stack, self._authority) for _ in range(self._count)]
            _start_together(self.members)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def __getitem__(self, index):
        return self.members[index]

    def __len__(self):
        return self._count


class Cluster:
    """Two ejabberd nodes with one domain. Other domains reach it at the first node only.

    If both are killed, start the one that died last first: the other waits for it.
    """

    def __init__(self, authority=AUTHORITY):
        self._authority = authority

    def __enter__(self):
        with ExitStack() as stack:
            cookie = secrets.token_hex(16)
            first = Ejabberd(stack, self._authority, cookie)
            self.nodes = [first, Ejabberd(stack, self._authority, cookie, first.domain)]
            self.domain, self.ca_file = first.domain, first.ca_file
            _start_together(self.nodes)
            self.nodes[1].control("join_cluster", f"ejabberd@{first.host}")
            self.nodes[1]._wait()
            self._flush()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def add_account(self, user, password):
        """Returns the JID."""
        next(node for node in self.nodes if node.running).control("register", user, self.domain, password)
        self._flush()
        return f"{user}@{self.domain}"

    def _flush(self):
        for node in self.nodes:
            if node.running:
                node.flush()
