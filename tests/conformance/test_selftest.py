import asyncio

import pytest

from fipa_negotiation.conformance.case import all_cases
from fipa_negotiation.conformance.manifest import PROTOCOLS, SIDES
from fipa_negotiation.conformance.selftest import bundled_cheats
from tests.support.cli import cli, cli_json
from tests.support.kit import findings


def test_this_runtime_passes_every_case_and_every_cheat_is_caught(no_waiting):
    result, cheats = cli("conformance selftest --bus memory"), len(bundled_cheats())
    assert cheats >= 11
    assert f"{len(all_cases())} of {len(all_cases())} cases passed, and {cheats} of {cheats} cheats" in result.stdout
    assert "\nnote " not in f"\n{result.stdout}"


def test_a_selection_over_a_real_server_takes_its_cheats_along(prosody_installed):
    result = cli_json("conformance selftest DEL-2 --bus prosody")
    assert (result["failed"], result["failures"], result["uncaught"]) == (0, [], [])
    assert result["cases"] > 0 and result["cheats_caught"] == result["cheats"] > 0


def test_a_cheat_that_is_not_caught_fails_it(no_waiting, monkeypatch):
    (cheat, *_) = bundled_cheats()
    honest = type("Honest", (cheat,), {"send": lambda self, message: [message]})
    monkeypatch.setattr("fipa_negotiation.conformance.selftest.bundled_cheats", lambda: [honest])
    result = cli_json(f"conformance selftest {cheat.caught_by} --bus memory", 1)
    assert (result["failed"], result["cheats_caught"], result["uncaught"]) == (0, 0, ["Honest"])


@pytest.mark.parametrize("protocol", PROTOCOLS[1:])
async def test_a_case_for_any_protocol_works_for_a_target_with_only_one(no_waiting, protocol):
    """The selftest plays them over the first protocol alone. Of those on tokens and delivery, each has a third."""
    choosy = [case for case in all_cases() if len(case.protocols) > 1 and case.profile == "signed"]
    own = choosy[PROTOCOLS.index(protocol) % 3 :: 3]
    choosy = [
        case for case in choosy if case.clause[:3] in ("MOV", "COM", "CRT") or (case in own and not case.directory)
    ]
    names = [case.id for case in choosy]
    runs = await asyncio.gather(*(findings(*names, protocols=[protocol], roles=[role], timeout=30) for role in SIDES))
    for found in runs:
        assert {f.case.id: (f.detail, f.notes) for f in found if f.verdict not in ("pass", "skip") or f.notes} == {}
        assert sum(one.verdict == "pass" for one in found) > 20
    passed = {one.case.id for found in runs for one in found if one.verdict == "pass"}
    commits = [case for case in choosy if case.clause[:3] in ("COM", "CRT") and protocol in case.protocols]
    assert {case.id for case in commits} - passed <= {"COM-3.second-attempt"}
