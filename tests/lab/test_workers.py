import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest
from pandas.testing import assert_frame_equal

from fipa_negotiation import NegotiationError, Offer, UnavailableError
from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.lab.workers import usable_cores
from fipa_negotiation.preferences.bargaining import Linear
from tests.support.contests import contest, domain, pie


def deaf():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    time.sleep(600)


def interrupt():
    raise KeyboardInterrupt


FAULTS = {
    "ZeroDivisionError": lambda: 1 / 0,
    "SystemExit": sys.exit,
    "invalid offer": lambda: Offer({"slices": 11}),
    "not Offer": lambda: None,
    "exit code 7": lambda: os._exit(7),
    "exit code 1": interrupt,
    "signal 9": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "no answer within 0.5 s": lambda: time.sleep(600),
    "no answer within 0.5": deaf,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_strategy_forfeits_and_is_named(fault):
    class Faulty:
        def decide(self, turn):
            return FAULTS[fault]()

    timeout, children = 0.5 if "no answer" in fault else None, set(psutil.Process().children())
    with pytest.warns(NegotiationWarning, match=f"Faulty forfeits in pie with seed .*{fault}"):
        result = contest(pie(discount=0.5), ["linear", Faulty, "boulware"], self_play=False, timeout=timeout, workers=4)
    rows = result.negotiations
    assert rows[rows.strategy == "Faulty"].utility.tolist() == [0] * 4
    assert rows[rows.opponent == "Faulty"].advantage.tolist() == [0] * 4
    assert rows.agreed.sum() == 4
    assert result.ranking.strategy.iloc[-1] == "Faulty" and result.ranking.forfeits.tolist() == [0, 0, 4]
    (named,) = result.to_json()["forfeits"]
    assert (named["strategy"], named["count"]) == ("Faulty", 4) and fault in named["cause"]
    assert set(psutil.Process().children()) <= children


def test_a_death_is_laid_at_the_door_of_the_strategy_that_was_at_work():
    class Innocent(Linear):
        async def decide(self, turn):
            return super().decide(turn)

    class Fatal:
        def __init__(self):
            os._exit(3)

        def decide(self, turn): ...

    with pytest.warns(NegotiationWarning, match="Fatal forfeits"):
        ranking = contest(pie(), [Innocent, Fatal], self_play=False).ranking
    assert ranking.set_index("strategy").forfeits.to_dict() == {"Innocent": 0, "Fatal": 2}


def test_a_worker_that_is_killed_once_costs_nobody_anything():
    class Unlucky(Linear):
        def decide(self, turn):
            if turn.round == 2 and Path("doom").exists():
                Path("doom").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().decide(turn)

    calm = contest(domain(), ["boulware", Unlucky], repeats=5)
    Path("doom").touch()
    assert_frame_equal(contest(domain(), ["boulware", Unlucky], repeats=5).negotiations, calm.negotiations)
    assert not Path("doom").exists()


@pytest.mark.parametrize(
    ("fault", "kind", "code"),
    [("exit code 7", UnavailableError, "worker-died"), ("ZeroDivisionError", NegotiationError, "play-failed")],
)
def test_a_fault_outside_any_strategy_is_an_error_and_no_forfeit(monkeypatch, fault, kind, code):
    monkeypatch.setattr("fipa_negotiation.lab.match.play", lambda *_: FAULTS[fault]())
    with pytest.raises(kind, match=fault) as raised:
        contest(pie(), "linear")
    assert raised.value.code == code


def test_what_a_strategy_writes_stays_out_of_standard_output(capfd):
    class Noisy(Linear):
        def decide(self, turn):
            os.write(1, b"chatter")
            return super().decide(turn)

    contest(pie(), [Noisy], progress=True)
    printed = capfd.readouterr()
    assert not printed.out and "chatter" in printed.err and "1/1" in printed.err


def test_only_the_cores_that_the_process_may_use_count(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3, 5, 8}, raising=False)
    assert usable_cores() == 3
