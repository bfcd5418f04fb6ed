"""Runs the code blocks of a page as its reader would, and holds what they print against what the page shows.

Bash runs each script, but hands every `fipa-negotiation` command back to this process, which has already paid for the
imports. So such a command reads no standard input, sees no variable that the script exports, and runs alone.
"""

import io
import os
import re
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from fipa_negotiation.cli.main import app

_HAND_BACK = r"""
fipa-negotiation() {{
  local code
  printf '%s\0' "$PWD" "$@" > '{mail}/arguments'
  echo >&{ask}
  read -r code <&{hear}
  cat '{mail}/stderr' >&2
  cat '{mail}/stdout'
  return "$code"
}}
"""
_ACTIVATED = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
_BLOCK = re.compile(r"```(\w*)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def shell(script, folder="."):
    """All that the script prints. It must succeed."""
    (asked, ask), (hear, answer) = os.pipe(), os.pipe()
    with TemporaryDirectory() as name, open(asked) as requests, open(answer, "w", buffering=1) as answers:
        mail = Path(name)
        with (mail / "said").open("w") as said:
            bash = subprocess.Popen(
                ["bash", "-ec", _HAND_BACK.format(mail=mail, ask=ask, hear=hear) + script],
                cwd=folder,
                env=os.environ | _ACTIVATED,
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=said,
                pass_fds=(ask, hear),
            )
        os.close(ask)
        os.close(hear)
        try:
            for _ in requests:
                print(_run_command(mail), file=answers)
            assert bash.wait() == 0, (mail / "said").read_text()
        finally:
            bash.kill()
            bash.wait()
        return (mail / "said").read_text()


def _run_command(mail):
    folder, *arguments, _ = (mail / "arguments").read_text().split("\0")
    with chdir(folder):
        result = CliRunner().invoke(
            app, arguments, env=_ACTIVATED, prog_name="fipa-negotiation", catch_exceptions=False
        )
    (mail / "stdout").write_bytes(result.stdout_bytes)
    (mail / "stderr").write_bytes(result.stderr_bytes)
    return result.exit_code


def assert_shows(printed, shown):
    """Each line that is shown was printed, in that order. `...` stands for anything, and spacing does not count."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown.splitlines():
        if line.strip(" ."):
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            assert any(re.fullmatch(pattern, candidate) for candidate in lines), f"No {line!r} in:\n{printed}"


def follow(page):
    """Take a page's blocks in order, in the current folder.

    One whose first line is a comment with a file's name is saved there. Any other is run, and a `text` block right
    after it is what it must print.
    """
    steps = _BLOCK.findall(page)
    assert any(shown for _, _, shown in steps), "The page shows no output."
    for language, code, shown in steps:
        if named := re.match(r"# (\w+\.\w+)\n", code):
            Path(named[1]).write_text(code)
        elif language == "sh":
            assert_shows(shell(code), shown)
        else:
            assert language == "python", f"Nothing checks this block:\n{code}"
            with redirect_stdout(io.StringIO()) as printed:
                exec(code, {"__name__": "__main__"})
            assert_shows(printed.getvalue(), shown)
