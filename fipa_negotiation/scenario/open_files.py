"""Makes room for a large cast, since many systems let a process open only 256 or 1,024 files unless it asks."""

import resource
from contextlib import suppress

_EACH = 8  # A socket, the three files of a budget store, and room for a ledger's.
_BESIDES = 128


def allow_files_for(parties: int) -> None:
    """Raise this process's soft limit as far as needed and allowed. A server that it starts later inherits it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < (needed := _BESIDES + _EACH * parties):
        with suppress(ValueError, OSError):
            allowed = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
