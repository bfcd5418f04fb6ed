"""A command that is printed for people to copy works for a path with a space."""

import shlex
from pathlib import Path

import pytest

from fipa_negotiation.cli import figures
from tests.support.cli import cli


def test_the_command_after_init():
    *command, scenario = shlex.split(cli("init 'my deals'").stdout.splitlines()[-1])
    assert command == ["fipa-negotiation", "run"] and Path(scenario).is_file()


def test_the_option_that_resumes(capsys):
    Path("my results/begun").mkdir(parents=True)
    with pytest.raises(KeyboardInterrupt), figures.folder(Path("my results"), "sweep"):
        raise KeyboardInterrupt
    assert shlex.split(capsys.readouterr().err)[-2:] == ["--out", "my results"]
