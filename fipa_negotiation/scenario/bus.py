"""The `--bus` option: where a scenario's parties meet, and how each logs in there."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.runtime.config import Login
from fipa_negotiation.runtime.request import read_jid
from fipa_negotiation.scenario.model import Party
from fipa_negotiation.scenario.profile import read_password

LOCAL = ("embedded", "memory", "prosody", "ejabberd")


def slug(name: str, fallback: str) -> str:
    """A name that is safe as a folder and as the local part of a JID."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:40].strip("-") or fallback


@dataclass(frozen=True)
class Bus:
    kind: str
    host: str = "127.0.0.1"
    port: int = 0
    ca_file: Path | None = None

    @property
    def name(self) -> str:
        """As `--bus` takes it."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"xmpp://{host}:{self.port}" if self.kind == "xmpp" else self.kind

    def account(self, party: Party, local: str) -> tuple[str, Login]:
        own = self.kind == "xmpp" and party.spec.jid is not None
        login = Login(
            password=read_password(party.spec, party.place) if own else secrets.token_urlsafe(24),
            host=self.host,
            port=self.port,
            ca_file=self.ca_file,
            register=not own,
            throwaway=self.kind == "xmpp" and not own,
        )
        if self.kind != "xmpp":
            return f"{local}@localhost", login
        domain = f"[{self.host}]" if ":" in self.host else self.host
        return read_jid(party.spec.jid or f"{local}-{secrets.token_hex(4)}@{domain}", party.place.at("jid")), login


def read_bus(text: str, ca_file: str | Path | None) -> Bus:
    if text in LOCAL:
        if ca_file is not None:
            raise InputError("bad-value", "a CA file is only for an xmpp:// bus", "Leave it out.", field="ca-file")
        return Bus(text)
    try:
        url = urlsplit(text)
        if url.scheme == "xmpp" and url.hostname and not (url.path.strip("/") or url.username or url.query):
            return Bus("xmpp", url.hostname, url.port or 5222, Path(ca_file) if ca_file else None)
    except ValueError:
        pass
    fix = "Write it like xmpp://example.org:5222." if ":" in text else suggest(text, [*LOCAL, "xmpp://HOST:PORT"])
    raise InputError("bad-value", f"{brief(text)} is not a bus", fix, field="bus")
