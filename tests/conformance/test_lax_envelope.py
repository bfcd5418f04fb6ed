"""Each case for the envelope, tokens, delivery and encryption fails, on its own clause, against an agent with its flaw.

Flaws that do not hide each other share an agent.
"""

import asyncio

import pytest

from fipa_negotiation import wire
from fipa_negotiation.acl import gate
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.conformance import Cheat
from fipa_negotiation.conformance.cases import delivery
from fipa_negotiation.conformance.reference import Reference
from fipa_negotiation.conformance.selftest import bundled_cheats
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.delivery import Channel
from fipa_negotiation.runtime.clerk import Clerk
from fipa_negotiation.runtime.courier import Courier
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.peers import Peers
from fipa_negotiation.runtime.reception import Reception
from fipa_negotiation.runtime.refusals import Refusals
from fipa_negotiation.runtime.standing import check_standing
from fipa_negotiation.runtime.strays import Strays
from fipa_negotiation.signing import jws, keys
from fipa_negotiation.signing.box import DecryptionKey, EncryptionKey
from tests.support.flaws import apply, edited, first, unchecked
from tests.support.kit import chosen, findings

pytestmark = pytest.mark.usefixtures("no_waiting")

KNOWN = "{k: v for k, v in data.items() if k in kind.__dataclass_fields__}"
REPAIRED = "{'v': 1, 'seq': int(data['seq']), 'ack': int(data['ack']), 'time': format_instant(0)}"
ANY_BASE64 = "return binascii.a2b_base64(text.rstrip('=').encode().translate(_FROM_URL) + b'==') #"
BY_SENDER = "self.peers.latest(gate.Jws.split(body, *gate.Typ).unverified()['sender'])"
HELLO = """b'"hello"' in jws.payload"""
MALFORMED = "raise CheckError('malformed', 'no')"
UNREAD = "if performative in ('haggle', 'inform') or not isinstance(data.get('reason', data or 0), str | dict)"
HINTED = "stanza.metadata.get('protocol') == 'alternating-offers' or stanza.metadata.get('performative') == 'hello'"
FORGET = "self.clerks = {k: v for k, v in self.clerks.items() if address not in v.conversation.channels}"
LATEST = "reception.peers.latest(pinned.agent)"
FIRST_CHAIN = "self.__dict__.setdefault(envelope.receiver, self.peers.latest(envelope.receiver))"

# For each agent, the cases that it must fail and the flaws that make it.
AGENTS = {
    "a credulous gate": {
        "ENV-7.* BOX-7.bad-signature TOK-3.second-hash TOK-11.*": unchecked(jws.Jws.verify),
        "ENV-8.* ENV-9.header-member": unchecked(jws._read_header),
        "ENV-9.padding ENV-9.spare-bits": edited(keys.from_base64, "raise CheckError", ANY_BASE64),
        "ENV-9.four-parts": edited(jws.Jws.split, 'split(".", 3)', 'split(".")[:3]'),
        "ENV-10.*": unchecked(jws.Jws.split, "wrong-type")
        + edited(gate.admit, "jws.typ == Typ.HELLO", HELLO)
        + edited(gate.admit, "jws.typ == Typ.MESSAGE", f"not {HELLO}"),
        "ENV-11.*": edited(Reception.admit, "self._archive.find_chain", f"lambda kid: {BY_SENDER}"),
        "ENV-12.* ENV-16.* ENV-17.too-large": unchecked(gate.admit, "forged-sender", "misaddressed", "too-large"),
        "ENV-13.*": edited(wire.parse_json, "_DECODER.decode", "json.loads"),
        "ENV-14.*": first(wire.load, f"if kind.__name__ == 'Envelope': data = {KNOWN} | {REPAIRED}"),
        "ENV-15.*": unchecked(gate._check_shape),
        "ENV-17.too-deep": unchecked(gate._check_nesting),
        "BOX-7.too-large": unchecked(Reception.admit, "too-large"),
        "BOX-7.twice": edited(DecryptionKey.open, "try:", "if not box.startswith(PREFIX): return box\n    try:")
        + edited(Reception.admit, "open(body)", "open(config.decryption_key.open(body))"),
    },
    "credulous about hellos": {
        "TOK-3.broken-chain": unchecked(Chain.parse, "bad-token")
        + edited(Chain.parse, "is None or root.parent is not", "is"),
        "TOK-4.* ENV-20.unknown-field": first(wire.load, f"data = {KNOWN}"),
        "TOK-5.*": edited(Chain.parse, "_widened(link, links)", "None"),
        "TOK-6.* TOK-7.*": first(Trust.check_root, "return"),
        "TOK-10.*": first(Trust.is_news, "return True")
        + first(Trust.add_revocations, "self._revocations.clear()")
        + edited(Reception._keep, 'new.number >= body["number"]', "True"),
        "TOK-15.*": edited(Reception.greet, "envelope.in_reply_to is not None", "False"),
        "TOK-17.*": first(Peers.outdated, "return None"),
        "TOK-18.* TOK-19.*": unchecked(Peers.greet),
        "TOK-21.* TOK-22.*": edited(Reception.greet, "hello.probe", "False"),
        "TOK-30.beside": edited(Peers.greet, "chain.conversation and not", "False and"),
    },
    "credulous about moves": {
        "BOX-1.*": edited(Reception.seal, "chain and chain.encryption_key", "False"),
        "TOK-9.* TOK-13.untrusted TOK-23.* TOK-24.* TOK-25.*": first(Trust.check_in_force, "return"),
        "TOK-13.other-ontology TOK-28.*": unchecked(Chain.check_covers),
        "TOK-27.*": unchecked(check_standing, "token-replaced"),
        "ENV-20.[mw]* ENV-20.unknown-[ps]*": first(
            read_content, f"{UNREAD} and performative != 'receipt': return Withdraw('any')"
        ),
        "ENV-21.*": unchecked(Conversation.deliver, "malformed"),
        "ENV-22.*": edited(
            Node._continue,
            'raise CheckError("not-invited"',
            "return self.outbox.reply(envelope, Status(f'{clerk.case.id}/{0:016}'), now, ack=1) #",
        ),
        "ENV-23.*": edited(Node._respond, " or envelope.ack:", ":"),
        "DEL-9.*": unchecked(Channel.acknowledge),
        "DEL-18.*": edited(Channel.place, "self.received[seq - 1] != message.id", "False"),
        "DEL-19.early.* DEL-20.*": unchecked(Channel.place, "out-of-sequence", "broken-chain"),
        "DEL-19.before-the-opening": unchecked(Strays.opens, "unknown-conversation"),
        "DEL-23.*": first(Clerk.record, "if kind in ('opened', 'closed'): return"),
    },
    "picky": {
        "ENV-18.layout": edited(
            gate._check_nesting, "if payload.count", f"if b'\\t' in payload: {MALFORMED}\n    if payload.count"
        ),
        "ENV-18.absent-fields": first(gate._check_nesting, f"""if b'"prev"' not in payload: {MALFORMED}"""),
        "ENV-18.largest": edited(gate.admit, "> MAX_BYTES", "> MAX_BYTES - 4"),
        "ENV-18.deepest": edited(gate._check_nesting, "> MAX_NESTING", ">= MAX_NESTING"),
        "TOK-16.delegated": edited(Chain.parse, "<= MAX_LINKS", "< MAX_LINKS"),
        "TOK-20.*": edited(Reception.greet, "self.peers.recognises(message.chain)", "False"),
        "TOK-16.early": edited(Chain.check_time, " - CLOCK_SKEW", ""),
        "TOK-16.new-key": edited(Peers.greet, "not chain.may_replace(held)", "chain.key != held.key"),
        "TOK-26.old-business.*": edited(check_standing, "_is_old_business(message, case)", "False"),
        "TOK-29.* TOK-30.in-*": first(
            check_standing, f"if pinned and {{pinned.id}} != {{message.chain.id, {LATEST}.id}}: {MALFORMED}"
        ),
        "DEL-21.*": edited(Clerk._deliver, "message.envelope.seq > 0", "False"),
        "BOX-6.long-padding": edited(DecryptionKey.open, '.rstrip(" ")', '.replace(" " * BLOCK, "!").rstrip(" ")'),
        "BOX-6.unpadded": first(DecryptionKey.open, f"if (len(box) - len(PREFIX)) * 3 // 4 % 2048 != 48: {MALFORMED}"),
        "BOX-7.unreadable": first(Node.receive, f"if getattr(admitted, 'code', '') == 'undecryptable': {FORGET}"),
    },
    "quiet": {
        "ENV-19.*": first(
            Reference._receive, f"if 'test' not in stanza.metadata['language'] and not ({HINTED}): return"
        ),
        "DEL-6.* DEL-7.*": edited(Courier.send_receipt, "self._outbox.send", ""),
        "DEL-10.* DEL-11.*": edited(Courier.wake, "self._outbox.output.frames += ", ""),
        "DEL-14.*": edited(Reception.greet, "hello.resume", "False"),
        "DEL-16.*": edited(Refusals.authentic, "self._outbox.reply(envelope, Receipt()", "pass #"),
        "DEL-17.*": edited(Channel.place, "if self.refused and", "if False and"),
    },
    "careless": {
        "ENV-25.*": edited(Refusals.authentic, "in_reply_to=message.id", "in_reply_to=None"),
        "ENV-27.*": edited(Refusals.authentic, "envelope.performative in UNSEQUENCED or ", ""),
        "DEL-8.*": first(
            Clerk.receive, "if message.envelope.performative == 'receipt': self.courier.send_receipt(channel, now)"
        ),
        "DEL-13.*": edited(Courier.wake, "self._outbox.remind(channel.peer, now)", "pass"),
        "DEL-24.*": edited(Strays.opens, "raise _too_late(envelope, tombstone)", "return False"),
    },
    "careless with boxes": {
        "BOX-2.*": edited(Reception.seal, "self.peers.latest(envelope.receiver)", FIRST_CHAIN),
        "BOX-3.*": edited(EncryptionKey.seal, "-len(jws) % BLOCK", "0"),
        "BOX-4.*": edited(Reference.send, '{"language": BOX_LANGUAGE}', '{"language": BOX_LANGUAGE, "to": receiver}'),
        "BOX-5.*": edited(Reception.seal, "return frame  #", "pass  #"),
        "ENV-6.*": edited(Reference.send, "if v}", "if v and k != 'ontology'}"),
        "ENV-26.*": edited(Refusals.authentic, "NotUnderstood(error.code", "NotUnderstood('illegal-move'"),
        "DEL-12.*": first(Channel.acknowledge, "if ack == len(self.sent): return"),
        "DEL-15.*": edited(Channel.place, '"replayed"', '"illegal-move"'),
    },
    "careless of whose conversation it is": {
        "ENV-28.*": edited(Node._route, "ack=envelope.seq", "ack=0"),
        "TOK-25.other-key": edited(check_standing, "pinned.key == chain.key and ", ""),
        "TOK-32.*": unchecked(check_standing, "untrusted"),
    },
    "forgetful": {
        "DEL-5.*": edited(Conversation.envelope, "if channel.received else", "if False else"),
        "TOK-14.*": edited(Reception.greet, "self._hellos.allow(peer, now)", "news"),
    },
}


def of_moves(change):
    def send(self, message):
        return [change(self, message) if message.payload["seq"] else message]

    return type("Flawed", (Cheat,), {"send": send})


def altering(**changes):
    return of_moves(lambda cheat, message: cheat.alter(message, **changes))


def offering(**terms):
    def change(cheat, message):
        return cheat.alter(message, content=message.content | {"terms": message.content["terms"] | terms})

    return of_moves(change)


# Flaws in what an agent sends.
CHEATS = {cheat.__name__: cheat for cheat in bundled_cheats()}
SENDERS = {
    "ENV-1.*": of_moves(lambda cheat, message: cheat.sign(message.payload, by="stranger")),
    "ENV-2.*": altering(surprise=True),
    "ENV-3.*": CHEATS["ForgedSender"],
    "ENV-4.*": offering(price="100"),
    "ENV-5.same-conversation.*": altering(ontology="conformance/2"),
    "ENV-5.new-id": CHEATS["Replay"],
    "TOK-1.*": CHEATS["WidenedToken"],
    "TOK-2.*": offering(warranty="extended"),
    "DEL-1.*": altering(seq=2, prev="0" * 64),
    "DEL-2.*": CHEATS["TwoMessagesOneNumber"],
    "DEL-3.*": altering(ack=7),
}


def uncaught(found):
    return {f.case.id: (f.verdict, f.broken, f.detail) for f in found if f.broken != f.case.clause}


@pytest.mark.parametrize("agent", AGENTS)
async def test_a_flawed_receiver_fails_each_case_on_its_own_clause(agent, monkeypatch):
    patterns = " ".join(AGENTS[agent]).split()
    monkeypatch.setattr(delivery, "RESENT_BY", 3)
    monkeypatch.setattr(delivery, "RESENT_SOON", 3)
    apply([flaw for flaws in AGENTS[agent].values() for flaw in flaws], monkeypatch)
    try:
        assert uncaught(await findings(*patterns, timeout=3, encryption="BOX" in str(patterns))) == {}
    finally:
        jws._read_header.cache_clear()


async def test_a_flawed_sender_fails_each_case_on_its_own_clause():
    runs = await asyncio.gather(*(findings(pattern, cheat=cheat) for pattern, cheat in SENDERS.items()))
    assert uncaught(finding for run in runs for finding in run) == {}


async def test_each_unsound_chain_has_only_the_fault_that_it_is_named_for(monkeypatch):
    """An agent that lacks just these checks answers them all."""
    flaws = AGENTS["credulous about hellos"]
    apply([flaw for name in ("TOK-5.*", "TOK-6.* TOK-7.*", "TOK-18.* TOK-19.*") for flaw in flaws[name]], monkeypatch)
    for finding in await findings("TOK-[567].*"):
        sent = [passage for passage in finding.transcript if not passage.from_target]
        assert finding.detail.count("; and with ") + 1 == len(sent) - 1, finding.detail


def test_every_case_has_a_flaw():
    patterns = [*SENDERS, *(pattern for agent in AGENTS.values() for pattern in " ".join(agent).split())]
    patterns.append("TOK-26.lapsed-*")  # Their flaw is with those of the commit, in test_lax_bargaining.py.
    patterns.append("TOK-8.*")  # In test_lax_sealed.py.
    assert {case.id for case in chosen("ENV-*", "TOK-*", "DEL-*", "BOX-*")} == {case.id for case in chosen(*patterns)}
