"""Carries signed messages in the stanza that stock SPADE writes, without SPADE's cost per message."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Protocol
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

from fipa_negotiation.acl.message import BOX_LANGUAGE, LANGUAGE, Hints, metadata
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.signing.keys import from_base64

_MESSAGE, _BODY, _ERROR = (f"{{jabber:client}}{tag}" for tag in ("message", "body", "error"))
_VALUES = "{jabber:x:data}x/{jabber:x:data}field/{jabber:x:data}value"
_ID = "fipa-negotiation"
_BOX_HINTS = (("language", BOX_LANGUAGE),)


def write_stanza(frame: Frame, sender: str) -> str:
    hints = _BOX_HINTS if frame.box else metadata(frame.envelope)
    head, tail = _wrapping(sender, frame.address or frame.envelope.receiver, hints)
    return f"{head}{frame.box or frame.jws}{tail}"


@lru_cache(maxsize=4096)
def _wrapping(sender: str, receiver: str, hints: Hints) -> tuple[str, str]:
    fields = "".join(
        f'<field var="{name}" type="text-single"><value>{escape(value)}</value></field>'
        for name, value in hints
        if value
    )
    return (
        f'<message type="chat" id="{_ID}" from={quoteattr(sender)} to={quoteattr(receiver)}><body>',
        f'</body><x xmlns="jabber:x:data" type="form"><title>spade:x:metadata</title>{fields}</x></message>',
    )


def _is_ours(body: str, stanza: Element) -> bool:
    return _is_our_header(body[:600].partition(".")[0]) or any(v.text == LANGUAGE for v in stanza.iterfind(_VALUES))


@lru_cache(maxsize=4096)
def _is_our_header(part: str) -> bool:
    try:
        return b'"fipa-' in from_base64(part)
    except CheckError:
        return False


class Inbox(Protocol):
    def receive(self, body: str, address: str) -> None: ...

    def bounced(self, peer: str, condition: str) -> None: ...


class XmppTransport:
    """Takes our messages off a slixmpp client, and leaves every other stanza to the agent's behaviours.

    Ours are read as plain XML and then emptied, since slixmpp's stanza objects cost more than a
    signature. The husk still passes through slixmpp, so that stream management counts it.
    """

    def __init__(self, client: Any, attach: Callable[["XmppTransport"], Inbox]) -> None:
        self._client = client
        self._inbox = attach(self)
        self._their_filter, client.incoming_filter = client.incoming_filter, self._take
        self._husk: Element | None = None
        client.add_filter("in", self._drop_husk)

    def close(self) -> None:
        self._client.incoming_filter = self._their_filter
        self._client.del_filter("in", self._drop_husk)

    def send(self, frame: Frame) -> None:
        if self._client.sessionstarted and self._client.transport:  # Otherwise delivery resends it later.
            self._client.send_raw(write_stanza(frame, self._client.boundjid.full))

    def _take(self, xml: Element) -> Any:
        if xml.tag == _MESSAGE and self._hand_over(xml):
            self._husk = xml
            del xml[:]
        return self._their_filter(xml)

    def _drop_husk(self, stanza: Any) -> Any:
        return None if stanza.xml is self._husk else stanza

    def _hand_over(self, xml: Element) -> bool:
        sender, body = xml.get("from", ""), (xml.findtext(_BODY) or "").strip()
        if xml.get("type") == "error":
            if ours := xml.get("id") == _ID:
                condition = xml.find(f"{_ERROR}/*")
                self._inbox.bounced(
                    sender.partition("/")[0], "error" if condition is None else condition.tag.rpartition("}")[2]
                )
        elif ours := _is_ours(body, xml):
            self._inbox.receive(body, sender)
        return ours
