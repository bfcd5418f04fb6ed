import json
import shlex
import sys
from importlib import import_module, metadata
from pathlib import Path

import pytest

from fipa_negotiation import UnavailableError
from fipa_negotiation.extras import how_to_install, needs_extra
from tests.support.cli import cli, cli_json

PIP = [sys.executable, "-m", "pip", "install"]
GIT = {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}


@pytest.fixture
def fix(monkeypatch, tmp_path):
    def for_origin(origin, installer="pip"):
        Path("my clone").mkdir()
        Path("built.whl").touch()
        Path("INSTALLER").write_text(f"{installer}\n")
        if origin:
            Path("direct_url.json").write_text(json.dumps(origin).replace("HERE", str(tmp_path)))
        monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
        _, command, rest = how_to_install("lab").replace(str(tmp_path), "HERE").split("`")
        return shlex.split(command), rest

    return for_origin


@pytest.mark.parametrize(
    ("origin", "words"),
    [
        ({"url": "file://HERE/my%20clone", "dir_info": {}}, ["HERE/my clone[lab]"]),
        ({"url": "file://HERE/my%20clone", "dir_info": {"editable": True}}, ["--editable", "HERE/my clone[lab]"]),
        ({"url": "file://HERE/built.whl", "archive_info": {}}, ["HERE/built.whl[lab]"]),
        ({"url": "https://a.example/x.whl", "archive_info": {}}, ["fipa-negotiation[lab] @ https://a.example/x.whl"]),
        ({"url": "file://HERE", "vcs_info": GIT}, ["fipa-negotiation[lab] @ git+file://HERE@abc123"]),
        (
            {"url": "ssh://git@a.example/x.git", "vcs_info": GIT, "subdirectory": "inner"},
            ["fipa-negotiation[lab] @ git+ssh://git@a.example/x.git@abc123#subdirectory=inner"],
        ),
    ],
)
def test_the_command_names_the_source_of_this_installation(fix, origin, words):
    assert fix(origin) == ([*PIP, *words], ".")


@pytest.mark.parametrize("origin", [None, {"url": "file://HERE/gone.whl", "archive_info": {}}, {"dir_info": {}}])
def test_where_the_source_is_unknown_or_gone_it_asks_for_a_clone(fix, origin):
    assert fix(origin) == ([*PIP, ".[lab]"], " in a clone of fipa-negotiation.")


def test_an_environment_of_uv_is_not_sent_to_pip(fix):
    assert fix(None, "uv")[0] == ["uv", "pip", "install", "--python", sys.executable, ".[lab]"]


def test_only_a_library_counts_as_a_missing_extra():
    with pytest.raises(UnavailableError, match="x needs the extra `lab`, since absent is not"), needs_extra("lab", "x"):
        import_module("absent.inner")
    with pytest.raises(ModuleNotFoundError), needs_extra("lab", "x"):
        import_module("fipa_negotiation.absent")


def test_results_are_the_same_without_the_extra_and_no_stale_file_stays(monkeypatch):
    line = "tournament software-licence --strategies boulware,linear --workers 0 --no-plots --out out"
    ranking, text = cli_json(f"{line} --rounds 3")["ranking"], Path("out/negotiations.csv").read_text()
    with monkeypatch.context() as lean:
        lean.setitem(sys.modules, "pyarrow", None)
        assert cli_json(f"{line} --rounds 3")["ranking"] == ranking
    assert Path("out/negotiations.csv").read_text() == text and not list(Path("out").glob("*.parquet"))
    assert "Run the same command again" in cli("report out", 2).stderr
    assert cli_json(f"{line} --rounds 3")["resumed"] == 4 and cli_json("report out")["kind"] == "tournament"
