"""The file that `token issue --limits` reads."""

from fipa_negotiation.authority.spec import GrantSpec
from fipa_negotiation.scenario.spec import FileSpec


class LimitsFileSpec(GrantSpec, FileSpec):
    """A party's `authority` and `budget`, as in a scenario."""
