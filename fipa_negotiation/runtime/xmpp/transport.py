"""Carries an agent's messages on a slixmpp client."""

from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element

from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.runtime.stanzas import MESSAGE, Inbox, hand_over, write_plain_stanza, write_stanza

_STREAM_MANAGEMENT = "xep_0198"


class XmppTransport:
    """Takes our messages off a slixmpp client, and leaves every other stanza to the agent's behaviours.

    Ours are read as plain XML and then emptied, since slixmpp's stanza objects cost more than a
    signature. Only where stream management must count it does the husk pass through slixmpp.
    """

    def __init__(self, client: Any, attach: Callable[["XmppTransport"], Inbox]) -> None:
        self._client = client
        self._inbox = attach(self)
        self._dispatch, client._spawn_event = client._spawn_event, self._take
        self._husk: Element | None = None
        self._open = True
        client.add_filter("in", self._drop_husk)

    def close(self) -> None:
        """Under a later hook, ours stays in place and passes everything on."""
        self._open = False
        if self._client._spawn_event == self._take:
            self._client._spawn_event = self._dispatch
        self._client.del_filter("in", self._drop_husk)

    def send(self, frame: Frame) -> None:
        if self._client.sessionstarted and self._client.transport:  # Otherwise delivery resends it later.
            self._client.send_raw(write_stanza(frame, self._client.boundjid.full))

    def send_plain(self, message: PlainMessage) -> bool:
        if connected := bool(self._client.sessionstarted and self._client.transport):
            self._client.send_raw(write_plain_stanza(message, self._client.boundjid.full))
        return connected

    def _take(self, xml: Element) -> None:
        if self._open and xml.tag == MESSAGE and hand_over(xml, self._inbox):
            for part in xml:  # The parser holds on to the last one until the next message.
                part.clear()
            if not self._client.plugin.enabled(_STREAM_MANAGEMENT):
                return
            self._husk = xml
            del xml[:]
        self._dispatch(xml)

    def _drop_husk(self, stanza: Any) -> Any:
        return None if stanza.xml is self._husk else stanza
