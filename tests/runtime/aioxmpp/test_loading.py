import os
import subprocess
import sys

from tests.support.cli import ROOT


def test_it_loads_where_the_time_zone_is_a_posix_rule_and_leaves_tzlocal_as_it_was():
    code = "import fipa_negotiation.runtime.aioxmpp, tzlocal; print(tzlocal.get_localzone.__name__)"
    env = os.environ | {"TZ": "EST5", "PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "get_localzone\n"
