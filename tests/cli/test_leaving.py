import gzip
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import atexit
from fipa_negotiation.cli.leaving import leave_quickly
atexit.register(leave_quickly)
cycle = [open("text", "w"), open("bytes", "wb"), closed := open("closed", "w")]
cycle.append(cycle)
cycle[0].write("kept"), cycle[1].write(b"kept"), closed.close()
del cycle
"""


def test_files_that_were_left_open_are_written_out():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, check=True)
    assert (Path("text").read_text(), Path("bytes").read_text(), done.stderr) == ("kept", "kept", b"")


def test_an_archive_that_is_left_open_gets_its_end():
    script = """
import atexit, gzip
from fipa_negotiation.cli.leaving import leave_quickly
atexit.register(leave_quickly)
class Plugin:
    def __init__(self):
        self.log = gzip.open("log.gz", "wt")
plugin = Plugin()
plugin.log.write("kept")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert gzip.decompress(Path("log.gz").read_bytes()) == b"kept"
