"""The suite has every extra, so a child hides whatever the base install would not bring."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

from tests.support.cli import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
HIDING = """
import runpy, sys, sysconfig
from importlib.machinery import PathFinder

class BaseOnly(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if path is None and name not in allowed:
            path = [folder for folder in sys.path if folder not in libraries]
        return PathFinder.find_spec(name, path, target)

allowed, libraries = sys.argv[2:], {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
sys.meta_path[sys.meta_path.index(PathFinder)] = BaseOnly
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def modules_brought_by(requirements):
    pending, seen, modules = [(Requirement(text), "") for text in requirements], set(), set()
    while pending:
        wanted, within = pending.pop()
        if wanted in seen or (wanted.marker and not wanted.marker.evaluate({"extra": within})):
            continue
        seen.add(wanted)
        found = distribution(wanted.name)
        modules |= {line.split("/")[0].split(".")[0] for line in found.read_text("RECORD").splitlines()}
        pending += [(Requirement(text), extra) for text in found.requires or () for extra in ("", *wanted.extras)]
    return modules


def test_the_base_install_is_lean_does_its_jobs_and_names_each_missing_extra():
    modules = modules_brought_by(PROJECT["dependencies"])
    assert "numpy" in modules and not modules & {"scipy", "pandas", "pyarrow", "matplotlib"}
    line = [sys.executable, "-c", HIDING, Path(__file__).with_name("try_base.py"), *modules]
    tried = subprocess.run(line, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)
    assert tried.returncode == 0, tried.stderr


def test_all_has_every_extra_but_the_one_under_the_agpl():
    extras = PROJECT["optional-dependencies"]
    (everything,) = map(Requirement, extras["all"])
    assert everything.extras == extras.keys() - {"all", "dev", "negmas"}
