import json
import shlex
import sys
from pathlib import Path

from typer.testing import CliRunner

from fipa_negotiation.cli.main import app
from tests.support import warm

ROOT = Path(__file__).parents[2]
MODULE = ["-m", "fipa_negotiation"]
COMMAND, WARM_COMMAND = [sys.executable, *MODULE], [*warm.PYTHON, *MODULE]


def cli(line, code=0):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def cli_json(line, code=0):
    return json.loads(cli(f"{line} --json", code).stdout)
