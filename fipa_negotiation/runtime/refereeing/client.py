"""Gets a party the fairness certificate of one of its deals.

The disclosure is on a card before it leaves. So asking again, after a restart or a reload too, tells the same story.
"""

import asyncio
from collections.abc import Mapping
from functools import partial

from fipa_negotiation.authority.jids import read_jid
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.written import Written, map_text
from fipa_negotiation.errors import CheckError, InputError, UnavailableError
from fipa_negotiation.fairness.bodies import PROTOCOL, Collect, Progress, Submit
from fipa_negotiation.fairness.certificate import FairnessCertificate, check_neutral
from fipa_negotiation.fairness.disclosure import write_disclosure
from fipa_negotiation.fairness.restatement import restate
from fipa_negotiation.preferences.spec import PreferencesSpec, build_preferences
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.runtime.archive import Archive
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.deal_choice import choose_counterparty, no_such_negotiation, read_negotiation
from fipa_negotiation.runtime.host import Host
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.recovery import rebuild
from fipa_negotiation.wire import VERSION, Json, digest, dump, load, parse_json

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 10.0
_SHORTEST_ASK, _LONGEST_ASK = 5.0, 60.0


async def certify_fairness(
    host: Host,
    conversation: str,
    referee: str,
    counterparty: str | None,
    preferences: Mapping[str, object] | None,
    timeout: float,
) -> tuple[FairnessCertificate, Certificate]:
    referee, clock = read_jid(referee, Place().at("referee")), asyncio.get_running_loop().time
    if not (isinstance(timeout, int | float) and timeout >= 0):
        raise InputError("bad-value", "this is no time to wait", "Give seconds, from 0.", field="timeout")
    ends, pause = clock() + timeout, _FIRST_PAUSE

    async def ask(action: str, body: Collect | Submit) -> tuple[Progress, Chain]:
        patience = min(max(ends - clock(), _SHORTEST_ASK), _LONGEST_ASK)
        reply = await host.ask(referee, PROTOCOL, action, dump(body), patience)
        return load(Progress, reply.body), reply.chain

    await host.durable()
    certified, text = host.at_node(partial(_prepare, str(conversation), counterparty, preferences))
    while True:
        progress, chain = await ask("collect", Collect(certified.deal.hash))
        if progress.input != digest(text):
            progress, _ = await ask("submit", Submit(certified.describe(), _seal(text, chain, certified)))
        if progress.certificate is not None:
            break
        if clock() >= ends:
            cause = f"{referee} waits for the preferences of {', '.join(progress.waiting_for) or 'the parties'}"
            raise UnavailableError("no-verdict", cause, "It keeps ours. Ask again once every party has asked.")
        await asyncio.sleep(min(pause, ends - clock()))
        pause = min(2 * pause, _LONGEST_PAUSE)
    config = host.config
    found = FairnessCertificate._verify(progress.certificate, certified, referee, config.trust, config.world.clock())
    if found.inputs[config.jid] != digest(text):
        raise CheckError("wrong-input", f"{referee} judged by other preferences than we gave it", "Do not rely on it.")
    return found, certified


def _seal(text: str, referee: Chain, certified: Certificate) -> str:
    check_neutral(referee, certified)
    if referee.encryption_key is None:
        raise CheckError("encryption-required", f"the token of {referee.agent} names no key to seal preferences to")
    return referee.encryption_key.seal(text)


def _prepare(
    name: str, counterparty: str | None, given: Mapping[str, object] | None, node: Node, now: float
) -> tuple[Certificate, str]:
    journal, config = node.outbox.journal, node.config
    if (summary := journal.get(Kind.NEGOTIATION, read_negotiation(name))) is None:
        raise no_such_negotiation()
    case = rebuild(journal.thread(summary.body["conversation"]), Archive(journal), config)
    certified = _choose(case, counterparty, config.jid)
    deal, allowed = certified.deal, case.translation.allowed if case.translation else {}
    if card := journal.get(Kind.DISCLOSURE, deal.hash):
        if given is not None and _restated(case, given) != parse_json(card.body["text"])["preferences"]:
            cause = "this agent has given other preferences for this deal"
            raise CheckError("already-disclosed", cause, "Ask again without any.")
        return certified, card.body["text"]
    text = write_disclosure(deal, config.jid, config.world.draw(), _restated(case, given), allowed)
    journal.put(Kind.DISCLOSURE, deal.hash, {"v": VERSION, "text": text})
    return certified, text


def _choose(case: Case, counterparty: str | None, me: str) -> Certificate:
    certificates, place = case.conversation.party.certificates, Place().at("counterparty")
    if not certificates:
        raise InputError("not-committed", "this negotiation has no deal with a certificate", "Name one that has.")
    by_party = {jid: certified for certified in certificates for jid in certified.deal.parties if jid != me}
    return choose_counterparty(by_party, counterparty, place, needed=len(certificates) > 1)[1]


def _restated(case: Case, given: Mapping[str, object] | None) -> Json:
    agreed, place = case.conversation.ontology, Place().at("preferences")
    preferences: Preferences = case.preferences
    if given is not None:
        own = case.translation.own if case.translation else agreed
        preferences = build_preferences(PreferencesSpec.parse(map_text(given, Written), place), own, place)
    if not (restated := restate(preferences, agreed, case.translation))["terms"]:
        raise place.error("no-preferences", "this agent scores no term of the deal", "Give its preferences.")
    return restated
