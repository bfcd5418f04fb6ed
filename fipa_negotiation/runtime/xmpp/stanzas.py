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
    """Takes our messages off a slixmpp client, and leaves every other stanza to the agent's behaviours."""

    def __init__(self, client: Any, attach: Callable[["XmppTransport"], Actor]) -> None:
        self._client = client
        self._actor = attach(self)
        client.add_filter("in", self._filter)

    def close(self) -> None:
        self._client.del_filter("in", self._filter)

    def send(self, frame: Frame) -> None:
        if self._client.sessionstarted and self._client.transport:  # Otherwise delivery resends it later.
            self._client.send(write_stanza(frame, self._client.boundjid.full))

    def _filter(self, stanza: Any) -> Any:
        xml: Element = stanza.xml
        if xml.tag != _MESSAGE:
            return stanza
        sender, body = xml.get("from", "").partition("/")[0], (xml.findtext(_BODY) or "").strip()
        if xml.get("type") == "error":
            if xml.get("id") != _ID:
                return stanza
            condition = xml.find(f"{_ERROR}/*")
            self._actor.bounced(sender, "error" if condition is None else condition.tag.rpartition("}")[2])
        elif _is_ours(body, xml):
            self._actor.receive(body, sender)
        else:
            return stanza
        return None
