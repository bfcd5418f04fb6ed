"""Targets that are not agents at all. None may hang the kit, or pass."""

import asyncio
from collections import Counter

import pytest

from fipa_negotiation.conformance.case import all_cases
from fipa_negotiation.conformance.junit import junit
from fipa_negotiation.conformance.line import MemoryExchange, MemoryLine, Stanza
from fipa_negotiation.conformance.page import page
from fipa_negotiation.conformance.reference import Reference
from fipa_negotiation.conformance.report import Report
from fipa_negotiation.conformance.runner import Tester as Runner
from fipa_negotiation.conformance.speech import claimed
from tests.support.kit import chosen, findings, kit_folder

pytestmark = pytest.mark.usefixtures("no_waiting")

SIGNED = [case for case in all_cases() if case.profile == "signed"]


async def against(answer, cases=SIGNED):
    folder, exchange = kit_folder(timeout=0.3, encryption=True), MemoryExchange()
    line = await exchange.login(folder.manifest.jid)
    line.receive = lambda sender, stanza: [line.send(sender, reply) for reply in answer(stanza)]
    return folder, await Runner(folder, exchange).run(cases, 64)


async def test_a_silent_target_gets_only_inconclusive_verdicts():
    folder, found = await against(lambda stanza: [])
    assert {one.verdict for one in found} == {"inconclusive"}
    assert Counter(one.detail for one in found)["the target does not answer"] > len(found) / 2
    assert not Report(manifest=folder.manifest, findings=found).ok


async def test_a_target_that_only_answers_hellos_passes_nothing_beyond_them():
    folder, exchange = kit_folder(timeout=0.5, encryption=False), MemoryExchange()
    async with Reference(folder, line := await exchange.login(folder.manifest.jid)):
        receive = line.receive
        line.receive = lambda jid, stanza: claimed(stanza.body).get("performative") == "hello" and receive(jid, stanza)
        found = await Runner(folder, exchange).run([case for case in SIGNED if not case.waits], 64)
    passed = [one for one in found if one.verdict == "pass"]
    assert {claimed(said.stanza.body).get("performative") for one in passed for said in one.transcript} <= {
        "hello",
        None,
    }


@pytest.mark.parametrize("answer", [lambda stanza: [stanza], lambda _: [Stanza("<script>\x00\ud800</script>", {})]])
async def test_an_echo_and_nonsense_fail_and_cannot_spoil_a_report(answer):
    folder, found = await against(answer, chosen("ENV-*", "COM-*"))
    assert {(one.verdict, one.broken[:3]) for one in found} == {("fail", "ENV")}
    report = Report(manifest=folder.manifest, findings=found)
    for text in junit(report), page(report):
        assert "<script>" not in text and b"\x00" not in text.encode()


async def test_a_target_that_stops_half_way_ends_the_run():
    folder, exchange = kit_folder(timeout=2), MemoryExchange()
    async with Reference(folder, line := await exchange.login(folder.manifest.jid)):

        def fall_silent(finding):
            line.receive = lambda jid, stanza: None

        found = await Runner(folder, exchange).run(chosen("MOV-2.*"), 1, fall_silent)
    assert [one.verdict for one in found] == ["pass"] + ["inconclusive"] * (len(found) - 1)
    assert [bool(one.transcript) for one in found[:3]] == [True, True, False]


async def test_the_kit_writes_to_the_target_alone(monkeypatch):
    send, addressed = MemoryLine.send, set()

    def noting(line, to, stanza):
        addressed.update([to] * line.jid.startswith("tester"))
        send(line, to, stanza)

    monkeypatch.setattr(MemoryLine, "send", noting)
    quick = [case.id for case in chosen("ENV-1[26].*", "ENV-22.*", "VIC-*") if not case.waits]
    assert {one.verdict for one in await findings(*quick, jid="mine@localhost")} == {"pass"}
    assert addressed == {"mine@localhost"}


async def test_what_others_write_to_a_tester_is_not_held_against_the_target():
    folder, exchange = kit_folder(), MemoryExchange()
    async with Reference(folder, line := await exchange.login(folder.manifest.jid)):
        stranger, receive = await exchange.login("stranger@localhost"), line.receive
        line.receive = lambda jid, stanza: (stranger.send(jid, Stanza("nonsense", {})), receive(jid, stanza))
        found = await asyncio.wait_for(Runner(folder, exchange).run(chosen("MOV-1.alternating*")), 60)
    assert {one.verdict for one in found} == {"pass"}
