"""A URL that payments are sent to. A request goes there and nowhere else, and in the clear only on loopback."""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from fipa_negotiation.documents.place import Place
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.hooks import is_http_url, is_loopback, origin_of, read_tls

with needs_extra("x402", "paying by x402"):
    import httpx


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    tls: ssl.SSLContext | bool

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    def client(self, timeout: float) -> httpx.AsyncClient:
        return httpx.AsyncClient(verify=self.tls, timeout=timeout, trust_env=False, follow_redirects=False)


def read_endpoint(url: str, place: Place, ca_file: Path | None, ca_place: Place) -> Endpoint:
    if not is_http_url(url) or not url.isprintable() or re.search(r"[\s#?]", url):
        fix = "Write it like http://127.0.0.1:8402, with no spaces, ? or #."
        raise place.error("bad-value", "this is not an HTTP or HTTPS URL", fix)
    if (parts := urlsplit(url)).scheme == "https":
        with ca_place.blame():
            return Endpoint(url.rstrip("/"), read_tls(ca_file))
    if not is_loopback(parts.hostname or ""):
        raise place.error("needs-tls", "plain HTTP is for loopback only", "Use https.")
    # A context that trusts nobody spares the reading of certificates that would never be used.
    return Endpoint(url.rstrip("/"), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
