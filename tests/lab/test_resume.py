import importlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from pandas.testing import assert_frame_equal

from fipa_negotiation import InputError
from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.lab.sweep import sweep
from tests.support.cli import COMMAND
from tests.support.contests import HELD, MINE, begun, contest, domain, pie, saved, until


def test_only_what_is_new_is_played():
    Path("held.py").write_text(HELD)
    held = "held.py:Held(folder=.)"
    contest(domain(), [held, "linear"], self_play=False, out="out")
    assert len(begun()) == 2
    grown = contest(domain(), ["boulware", "linear", held], self_play=False, out="out")
    assert (grown.resumed, len(begun())) == (2, 4)
    assert_frame_equal(
        grown.negotiations, contest(domain(), ["boulware", "linear", held], self_play=False).negotiations
    )
    assert contest([domain(1), domain()], "boulware,linear", self_play=False, repeats=2, out="out").resumed == 2


@pytest.mark.parametrize("change", [{"seed": 1}, {"rounds": 6}, {"timeout": 99}, {"scenarios": pie((0.2, 0.3))}])
def test_results_of_other_settings_are_never_mixed_in(change):
    settings = {"scenarios": pie(), "strategies": "linear", "out": "out"}
    contest(**settings)
    assert contest(**settings | change).resumed == 0
    assert contest(**settings).resumed == 1


def test_params_count_though_the_name_stays():
    contest(pie(), {"mine": "linear(beta=1)"}, out="out")
    assert contest(pie(), {"mine": "linear(beta=2)"}, out="out").resumed == 0


def test_an_edited_ontology_or_strategy_file_is_played_again():
    Path("mine.py").write_text(MINE)
    scenario = saved(pie(ontology=saved(pie()["ontology"], "terms.yaml")))

    def resumed():
        return contest(scenario, "mine.py:Mine,linear", out="out").resumed

    assert (resumed(), resumed()) == (0, 4)
    Path("mine.py").write_text(MINE.replace("0.6", "0.7"))
    assert resumed() == 1
    Path("terms.yaml").write_text(Path("terms.yaml").read_text().replace("10", "12"))
    assert resumed() == 0


def test_a_module_that_a_strategy_uses_counts_as_it_was_imported(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("tuning_of_mine.py").write_text("FLOOR = 0.6")
    Path("mine.py").write_text("import tuning_of_mine\n" + MINE.replace("= floor", "= tuning_of_mine.FLOOR"))
    assert [contest(pie(), "mine.py:Mine", out="out").resumed for _ in range(2)] == [0, 1]
    Path("tuning_of_mine.py").write_text("FLOOR = 0.75")
    contest(pie(), "mine.py:Mine", out="out")
    importlib.reload(sys.modules["tuning_of_mine"])
    assert contest(pie(), "mine.py:Mine", out="out").resumed == 0
    del sys.modules["tuning_of_mine"]


def test_torn_and_damaged_lines_are_played_again():
    whole, log = contest(domain(), "boulware,linear", out="out"), Path("out/played.log")
    log.write_bytes(log.read_bytes()[:-9].replace(b'"rounds":', b'"rounds":1', 1))
    with pytest.warns(NegotiationWarning, match="damaged lines"):
        mended = contest(domain(), "boulware,linear", out="out")
    assert mended.resumed == 2
    assert_frame_equal(mended.negotiations, whole.negotiations, check_exact=True)
    assert contest(domain(), "boulware,linear", out="out").resumed == 4


def test_a_folder_that_is_not_a_tournaments_is_left_alone():
    Path("mine").mkdir()
    Path("mine/ranking.csv").write_text("precious")
    sweep(pie(), seeds=1, out="swept", plots=False, progress=False)
    before = {path: path.read_bytes() for path in Path().glob("*/*")}
    for out in "mine", "mine/ranking.csv", "swept":
        with pytest.raises(InputError, match="new or empty folder"):
            contest(pie(), "linear", out=out)
    assert {path: path.read_bytes() for path in Path().glob("*/*")} == before


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_tournament_leaves_no_worker_and_resumes(stop):
    Path("held.py").write_text(HELD)
    Path("hold").touch()
    settings = {"scenarios": saved(domain()), "strategies": "held.py:Held(folder=.),linear", "self_play": False}
    line = [settings["scenarios"], "--strategies", settings["strategies"], "--no-self-play", "--repeats", "8"]
    with subprocess.Popen(
        [*COMMAND, "tournament", *line, "--workers", "1", "--timeout", "90", "--out", "out"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            until(lambda: len(begun()) > 4 and Path("out/played.log").read_text().count("\n") > 1)
            with pytest.raises(InputError, match="another run is writing"):
                contest(**settings, out="out")
        finally:
            (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        said = process.stderr.read()
    if stop == signal.SIGINT:
        assert process.returncode == 130 and "--out out" in said and "Traceback" not in said
    until(lambda: is_gone(begun()[-1][0]))
    Path("hold").unlink()
    resumed = contest(**settings, repeats=8, timeout=90, out="out", workers=4)
    assert 0 < resumed.resumed <= 4
    assert_frame_equal(resumed.negotiations, contest(**settings, repeats=8, workers=4).negotiations, check_exact=True)
