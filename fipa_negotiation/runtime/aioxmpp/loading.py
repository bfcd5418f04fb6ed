"""Imports aioxmpp in any time zone.

As it is imported it asks tzlocal for the zone, for messages that we never show. tzlocal raises if `TZ` is a POSIX
rule, such as `EST5`, and not the name of a zone.
"""

from datetime import UTC
from importlib import import_module
from typing import Any


def import_aioxmpp() -> None:
    tzlocal: Any = import_module("tzlocal")
    own, tzlocal.get_localzone = tzlocal.get_localzone, lambda: UTC
    try:
        import_module("aioxmpp")
    finally:
        tzlocal.get_localzone = own
