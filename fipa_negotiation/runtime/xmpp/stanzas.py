"""Carries signed messages in the stanza that stock SPADE writes, without SPADE's cost per message."""

from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

from fipa_negotiation.acl.message import LANGUAGE, metadata
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.runtime.actor import Actor
from fipa_negotiation.signing.keys import from_base64

_MESSAGE, _BODY, _ERROR = (f"{{jabber:client}}{tag}" for tag in ("message", "body", "error"))
_VALUES = "{jabber:x:data}x/{jabber:x:data}field/{jabber:x:data}value"
_ID = "fipa-negotiation"


def write_stanza(frame: Frame, sender: str) -> str:
    fields = "".join(
        f'<field var="{name}" type="text-single"><value>{escape(value)}</value></field>'
        for name, value in metadata(frame.envelope).items()
    )
    return (
        f'<message type="chat" id="{_ID}" from={quoteattr(sender)} to={quoteattr(frame.envelope.receiver)}>'
        f'<body>{frame.jws}</body><x xmlns="jabber:x:data" type="form">'
        f"<title>spade:x:metadata</title>{fields}</x></message>"
    )


def _is_ours(body: str, stanza: Element) -> bool:
    try:
        if b'"fipa-' in from_base64(body[:600].partition(".")[0]):
            return True
    except CheckError:
        pass
    return any(value.text == LANGUAGE for value in stanza.iterfind(_VALUES))


class XmppTransport:
    """Takes our messages off a slixmpp client, and leaves every other stanza to the agent's behaviours.

    Ours are read as plain XML and then emptied, since slixmpp's stanza objects cost more than a
    signature. The husk still passes through slixmpp, so that stream management counts it.
    """

    def __init__(self, client: Any, attach: Callable[["XmppTransport"], Actor]) -> None:
        self._client = client
        self._actor = attach(self)
        self._their_filter, client.incoming_filter = client.incoming_filter, self._take
        self._husk: Element | None = None
        client.add_filter("in", self._drop_husk)

    def close(self) -> None:
        self._client.incoming_filter = self._their_filter
        self._client.del_filter("in", self._drop_husk)

    def send(self, frame: Frame) -> None:
        if self._client.sessionstarted and self._client.transport:  # Otherwise delivery resends it later.
            self._client.send(write_stanza(frame, self._client.boundjid.full))

    def _take(self, xml: Element) -> Any:
        if xml.tag == _MESSAGE and self._hand_over(xml):
            self._husk = xml
            del xml[:]
        return self._their_filter(xml)

    def _drop_husk(self, stanza: Any) -> Any:
        return None if stanza.xml is self._husk else stanza

    def _hand_over(self, xml: Element) -> bool:
        sender, body = xml.get("from", "").partition("/")[0], (xml.findtext(_BODY) or "").strip()
        if xml.get("type") == "error":
            if ours := xml.get("id") == _ID:
                condition = xml.find(f"{_ERROR}/*")
                self._actor.bounced(sender, "error" if condition is None else condition.tag.rpartition("}")[2])
        elif ours := _is_ours(body, xml):
            self._actor.receive(body, sender)
        return ours
