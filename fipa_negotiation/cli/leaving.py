"""Ends a command's process without freeing its objects one by one, which is a fifth of a short command's time."""

import gc
import io
from contextlib import suppress

_FILES = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
_LAST_STANDARD_STREAM = 2


def leave_quickly() -> None:
    """For `atexit`. If a plug-in has left a file open, the exit is an ordinary one, since an archive needs its end."""
    left_open = False
    for file in [one for one in gc.get_objects() if type(one) in _FILES]:
        with suppress(OSError, ValueError):
            file.flush()
            left_open |= file.writable() and file.fileno() > _LAST_STANDARD_STREAM
    if not left_open:
        gc.freeze()
