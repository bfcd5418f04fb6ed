from types import SimpleNamespace

import pytest
from slixmpp import ClientXMPP

from fipa_negotiation.acl.message import LANGUAGE
from fipa_negotiation.runtime.stanzas import wrapping
from fipa_negotiation.runtime.xmpp.transport import XmppTransport

STREAM = b"<stream:stream xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams' version='1.0'>"


def stanza(body, language):
    return body.join(wrapping("ann@localhost/a", "bob@localhost", (("language", language),))).encode()


@pytest.mark.parametrize("managed", [False, True])
async def test_ours_reach_only_the_inbox_and_stream_management_counts_all(managed):
    client, ours, theirs = ClientXMPP("bob@localhost", "secret"), [], []
    if managed:
        client.register_plugin("xep_0198")
        client.plugin["xep_0198"].enabled_in = True
    client.add_event_handler("message", lambda message: theirs.append(message["body"]))
    transport = XmppTransport(client, lambda _: SimpleNamespace(receive=lambda body, _: ours.append(body)))
    client.init_parser()

    client.data_received(STREAM + stanza("one", LANGUAGE) + stanza("two", "text") + stanza("three", LANGUAGE))
    transport.close()
    client.data_received(stanza("four", LANGUAGE))

    assert (ours, theirs) == (["one", "three"], ["two", "four"])
    assert not managed or client.plugin["xep_0198"].handled == 4


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
async def test_two_transports_on_one_client_close_in_either_order(order):
    client, heard = ClientXMPP("bob@localhost", "secret"), []
    client.add_event_handler("message", lambda _: heard.append("client"))

    def attach(name):
        return XmppTransport(client, lambda _: SimpleNamespace(receive=lambda *_: heard.append(name)))

    transports = {name: attach(name) for name in ("old", "new")}
    client.init_parser()
    client.data_received(STREAM)

    for name in order:
        transports[name].close()
        client.data_received(stanza("one", LANGUAGE))

    assert heard == [order[1], "client"]
