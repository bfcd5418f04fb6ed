"""The error codes that stand in the source as the first argument of an error. Computed codes are not found."""

import re

from tests.surface.files import SOURCE

_RAISED = re.compile(r'(?:Error|\.error)\(\s*"([a-z][a-z0-9_-]*)",')


def describe():
    codes = {code for path in SOURCE.rglob("*.py") for code in _RAISED.findall(path.read_text("utf-8"))}
    return {code: [] for code in sorted(codes)}
