"""The aioxmpp transport. Nothing in it imports SPADE."""

import sys

from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.runtime.aioxmpp.loading import import_aioxmpp

try:
    with needs_extra("aioxmpp", "`transport: aioxmpp`"):
        import_aioxmpp()
except UnavailableError as error:
    if sys.version_info < (3, 13):
        raise
    _FIX = "It does not install on Python 3.13 or later. Use Python 3.12, or remove `transport`."
    raise UnavailableError(error.code, error.cause, _FIX) from None
