"""Each case of the plain profile fails an agent that breaks its clause: this runtime, with a fault at its wire."""

import asyncio
import json
import secrets
from collections import defaultdict

import pytest

from fipa_negotiation.conformance.line import MemoryExchange, Stanza
from fipa_negotiation.conformance.plain_message import Plain, keys_for
from fipa_negotiation.conformance.reference import Reference
from fipa_negotiation.conformance.runner import Tester as Runner
from fipa_negotiation.conformance.starter import plain_defaults
from fipa_negotiation.wire import parse_json
from tests.support.kit import chosen, findings, kit_folder

pytestmark = pytest.mark.usefixtures("no_waiting")

PLAIN = {"profile": "plain", "encryption": False, "timeout": 30} | plain_defaults("target@localhost")
DECISIONS, REPORTS = ("accept-proposal", "reject-proposal"), ("inform", "failure")


class Faulty:
    """A line. `hear` and `say` return what goes on in a message's place: `[None]` drops it, and no list leaves it."""

    def __init__(self, line, hear=None, say=None):
        self.jid, self._line, self._hear, self._say = line.jid, line, hear, say
        self.said = defaultdict(list)
        line.receive = self._receive

    def send(self, to, stanza):
        self.said[(message := Plain(stanza)).conversation].append(message)
        for each in (self._say and self._say(message)) or [message]:
            if each:
                self._line.send(to, each.stanza)

    def answer(self, message, act):
        keys = keys_for(act, message.conversation) | {"in-reply-to": message.key("reply-with") or message.conversation}
        self._line.send(self._sender, Stanza("{}", keys))
        return [None]

    def repeat(self, message, *acts):
        for earlier in [one for one in self.said[message.conversation] if one.act in acts][:1]:
            self._line.send(self._sender, earlier.stanza)

    def _receive(self, sender, stanza):
        self._sender, message = sender, Plain(stanza)
        for each in (self._hear and message.conversation and self._hear(self, message)) or [message]:
            if each:
                self.receive(sender, each.stanza)


def edited(message, keys, body=None):
    metadata = {key: value for key, value in {**message.stanza.metadata, **keys}.items() if value}
    return Plain(Stanza(message.stanza.body if body is None else body, metadata))


def writes(keys, body=lambda text: text):
    return {"say": lambda message: [edited(message, keys, body(message.stanza.body))]}


def says(act, instead_of, reason=None):
    def say(message):
        return (
            message.act == instead_of and reason in (None, message.reason) and [edited(message, {"performative": act})]
        )

    return {"say": say}


def twice(*acts):
    return {"say": lambda m: m.act in acts and [m, edited(m, {"reply-with": secrets.token_hex(8)})]}


def reads(act, keys=(), body=lambda text: text):
    return {"hear": lambda _, m: m.act in act.split() and [edited(m, dict(keys), body(m.stanza.body))]}


def deaf_to(*acts):
    return {"hear": lambda _, message: message.act in acts and [None]}


def withholds(act):
    return {"say": lambda message: message.act == act and [None]}


def dying_on(act):
    def hear(line, message):
        if message.act == act:
            line.receive = lambda sender, stanza: None

    return {"hear": hear}


def through_floats(text):
    try:
        return json.dumps(json.loads(text))
    except ValueError:
        return text


def pedant(line, message):
    """It takes only what it would send itself."""
    keys, usual, body = message.stanza.metadata, keys_for(message.act, message.conversation), message.stanza.body
    calls = [said for said in line.said[message.conversation] if said.act == "cfp"]
    said, wanted = message.said, {"cfp": 2, "propose": 8, "accept-proposal": 8}.get(message.act, 0)
    exact = (
        all(keys.get(key) == usual[key] for key in usual.keys() - {"reply-with", "reply-by"})
        and len(keys.get("reply-with", "")) == 16
        and len(keys.get("reply-by", "")) == len(usual.get("reply-by", ""))
        and not any(call.key("reply-by") == keys.get("reply-by") for call in calls)
        and (calls or line.jid not in message.conversation)
        and said is not None
        and len(said) == wanted
        and isinstance(parse_json(body).get("price", ""), str)
    )
    return not exact and line.answer(message, "not-understood")


PROPOSALS = "PLN-8.accepted PLN-8.work-failed PLN-8.rejected PLN-8.unusual PLN-8.too-few PLN-8.whole-* PLN-8.silent-*"
LAX = {
    "no language": ("PLN-3.*", writes({"language": None})),
    "another protocol": ("PLN-3.sale", writes({"protocol": "contract-net"})),
    "no id": ("PLN-3.refuse PLN-3.purchase", writes({"conversation-id": None, "_thread_node": None})),
    "no thread": ("PLN-3.own-thread PLN-3.purchase", writes({"_thread_node": None})),
    "one reply-with": ("PLN-3.sale PLN-3.reject", writes({"reply-with": "same"})),
    "no in-reply-to": ("PLN-3.no-reply-with PLN-3.reject", writes({"in-reply-to": None})),
    "no ontology": ("PLN-3.sale PLN-3.purchase", writes({"ontology": None})),
    "local time": ("PLN-3.sale PLN-3.purchase", writes({"reply-by": "2031-01-31T09:30:00"})),
    "floats": ("PLN-3.canonical PLN-3.purchase", writes({}, lambda text: text.replace('"1.5"', "1.5"))),
    "few terms": ("PLN-3.sale PLN-3.purchase", writes({}, lambda text: text.replace(',"express":false', ""))),
    "words": ("PLN-3.refuse PLN-3.failure", writes({}, lambda text: text if "price" in text else "Sorry.")),
    "pedant": ("PLN-4.*", {"hear": pedant}),
    "misreads": ("PLN-4.numbers-in-a-proposal", reads("propose", body=lambda text: text.replace("92.57", "92.56"))),
    "refuses": ("PLN-5.*", says("failure", "not-understood")),
    "rounds": ("PLN-5.between-steps.* PLN-5.repeated-key.*", reads("cfp propose", body=through_floats)),
    "gives up": (
        "PLN-5.foreign-acts.responder",
        {"hear": lambda _, m: m.act == "agree" and [m, edited(m, {"performative": "reject-proposal"})]},
    ),
    "echoes": ("PLN-6.no-echo.*", {"hear": lambda line, m: m.act == "not-understood" and line.answer(m, m.act)}),
    "carries on": ("PLN-6.no-deal.*", deaf_to("not-understood")),
    "decides twice": (f"{PROPOSALS} PLN-8.repeat-* PLN-8.loser", twice(*DECISIONS)),
    "answers repeats": (
        "PLN-8.repeat-*ted",
        {"hear": lambda line, m: m.act == "propose" and line.repeat(m, *DECISIONS)},
    ),
    "agrees": ("PLN-8.early-report", says("agree", "accept-proposal")),
    "takes the late": ("PLN-9.*", says("accept-proposal", "reject-proposal", "late")),
    "bids twice": ("PLN-11.proposes PLN-11.refuses PLN-11.unusual", twice("propose", "refuse")),
    "has no clock": ("PLN-11.closed-call", reads("cfp", {"reply-by": None})),
    "bids again": ("PLN-11.repeat-open", {"hear": lambda line, m: m.act == "cfp" and line.repeat(m, "propose")}),
    "forgets": ("PLN-11.repeat-*d", says("propose", "refuse", "replayed")),
    "mixes buyers": (
        "PLN-11.one-id-*",
        {"hear": lambda line, m: line.said[m.conversation] and line.answer(m, "failure")},
    ),
    "reports twice": ("PLN-12.done PLN-12.failed PLN-12.repeat", twice(*REPORTS)),
    "backs out": (
        "PLN-12.after-* PLN-12.other-*",
        {"say": lambda m: m.act == "inform" and [edited(m, {"performative": "failure"}, '{"reason": "expired"}')]},
    ),
    "takes any terms": (
        "PLN-13.other-* PLN-13.unreadable PLN-13.too-large",
        reads("accept-proposal", body=lambda text: ""),
    ),
    "rounds an acceptance": ("PLN-13.unreadable", reads("accept-proposal", body=through_floats)),
    "sells late": ("PLN-13.lapsed", says("inform", "failure", "expired")),
    "stays bound": ("PLN-13.rejected", deaf_to("reject-proposal")),
    "only says cancelled": (
        "PLN-13.cancelled",
        {"hear": lambda line, m: m.act == "cancel" and line.answer(m, "inform")},
    ),
    "never cancels": ("PLN-14.proposed PLN-14.called PLN-14.too-large", says("failure", "inform", "cancelled")),
    "undoes deals": (
        "PLN-14.co* PLN-14.cr* PLN-14.work-* PLN-14.late-* PLN-14.no-*",
        says("inform", "failure", "committed"),
    ),
    "claims a deal": (
        "PLN-14.refused",
        {"say": lambda m: m.act == "failure" and [edited(m, {}, '{"reason": "committed"}')]},
    ),
    "holds to its word": ("PLN-16.taken-*", deaf_to("refuse", "failure")),
    "keeps the first": (
        "PLN-16.changed",
        {"hear": lambda line, m: "95.00" in m.stanza.body and line.answer(m, "not-understood")},
    ),
    "lets nothing lapse": ("PLN-16.lapsed", reads("propose", {"reply-by": None})),
    "buys from anyone": ("PLN-17.uncalled", says("accept-proposal", "reject-proposal", "unknown-conversation")),
    "sells to anyone": ("PLN-17.unproposed", says("inform", "failure", "unknown-conversation")),
    "resends": ("PLN-15.*", {"say": lambda message: [message, message]}),
}


async def against(patterns, fault, **declared):
    folder = kit_folder(**PLAIN | declared)
    exchange = MemoryExchange(folder.manifest.testers)
    async with Reference(folder, Faulty(await exchange.login(folder.manifest.jid), **fault)):
        return await Runner(folder, exchange).run(chosen(*patterns.split()), 32)


async def verdicts(table, **declared):
    """They run side by side, since most of their time is spent waiting."""
    runs = await asyncio.gather(*(against(*row, **declared) for row in table.values()))
    return [(name, finding) for name, found in zip(table, runs, strict=True) for finding in found]


def other_than(found, verdict):
    wrong = [(name, one) for name, one in found if one.verdict != verdict or one.broken not in (None, one.case.clause)]
    return [(name, one.case.id, one.verdict, one.broken, one.detail) for name, one in wrong]


async def test_every_case_fails_a_lax_agent_on_its_own_clause():
    found = await verdicts(LAX)
    assert other_than(found, "fail") == []
    assert {one.case.id for _, one in found} == {case.id for case in chosen("PLN-*") if case.clause != "PLN-1"}


class Everyone(frozenset):
    def __contains__(self, jid):
        return True

    def __ge__(self, jids):
        return True


async def test_an_agent_that_speaks_plain_to_anyone_fails_in_either_profile(monkeypatch):
    monkeypatch.setattr("fipa_negotiation.scenario.config._plain", lambda file: Everyone(["anyone@localhost"]))
    signed, plain = await asyncio.gather(findings("PLN-1.no-*", timeout=30), against("PLN-1.unlisted.*", {}))
    assert [(one.verdict, one.broken) for one in (*signed, *plain)] == [("fail", "PLN-1")] * 5


async def test_a_buyer_that_accepts_before_a_proposal_is_taken_back_is_not_failed():
    hasty = {"hear": lambda line, m: m.act == "propose" and line.answer(m, "accept-proposal")}
    found = await verdicts({"hasty": ("PLN-16.*", hasty)})
    assert [one.verdict for _, one in found] == ["inconclusive"] * 4


async def test_a_slip_that_can_be_read_past_is_only_noted_outside_its_own_clause():
    table = {
        "slip": ("PLN-12.done PLN-8.accepted", writes({"language": None})),
        "pedant": ("PLN-12.done PLN-8.accepted", {"hear": pedant}),
    }
    found = await verdicts(table)
    assert other_than(found, "pass") == []
    for name, one in found:
        assert any("has no 'language'" in note for note in one.notes) == (name == "slip")


async def test_silence_fails_a_live_target_only_where_nothing_excuses_it():
    owed = {"cancel": ("PLN-14.proposed", deaf_to("cancel")), "loser": ("PLN-8.loser", withholds("reject-proposal"))}
    excused = {
        "rate limit": ("PLN-5.foreign-acts.*", withholds("not-understood")),
        "unknown": ("PLN-17.unproposed", withholds("failure")),
        "refused": ("PLN-14.refused", deaf_to("cancel")),
        "open call": ("PLN-8.accepted", deaf_to("propose")),
    }
    failed, open_ = await asyncio.gather(verdicts(owed, timeout=3), verdicts(excused, timeout=3))
    assert other_than(failed, "fail") == other_than(open_, "inconclusive") == []


async def test_a_target_that_dies_on_a_message_does_not_pass_for_ignoring_it():
    ignoring = {"PLN-6.no-deal.responder": "not-understood", "PLN-6.no-echo.initiator": "not-understood"}
    ignoring |= {
        "PLN-8.accepted": "inform",
        "PLN-1.unlisted.responder": "cancel",
        "PLN-11.repeat-rejected": "reject-proposal",
    }
    found = await verdicts({name: (name, dying_on(act)) for name, act in ignoring.items()}, timeout=2)
    assert other_than(found, "inconclusive") == []
