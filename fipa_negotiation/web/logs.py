"""A service's log: one line an event, on standard error.

Text that we did not compose may quote a stanza, a term or a password. So an exception shows only its type and
where it was raised, and another library's line shows only the words before the values that it quotes.
"""

import json
import logging
import re
import sys
import traceback
from typing import Literal

from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.scenario.agent_spec import LogSpec
from fipa_negotiation.wire import format_instant

Level = Literal["info", "warning", "error"]

_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}
_OURS = "fipa_negotiation"
_FRAMES = 8

logger = logging.getLogger(_OURS)


def configure_logs(spec: LogSpec) -> None:
    """Take over the logging of the whole process. It may be called again."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Lines(spec.format))
    handler.setLevel(level := _LEVELS[spec.level])
    handler.addFilter(lambda record: _is_ours(record) or record.levelno >= logging.WARNING)
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    logger.setLevel(level)


def log(event: str, level: Level = "info", **fields: object) -> None:
    """Fields that are `None` are left out. The caller passes nothing private."""
    logger.log(_LEVELS[level], "%s %s", event, fields, extra={"event": event, "fields": fields})


def error_fields(error: NegotiationError) -> dict[str, object]:
    place = {key: getattr(error, key, None) for key in ("file", "line", "field")}
    return {"code": error.code, "cause": error.cause, "fix": error.fix or None, **place}


class _Lines(logging.Formatter):
    def __init__(self, style: str) -> None:
        super().__init__()
        self._json = style == "json"

    def format(self, record: logging.LogRecord) -> str:
        level = "error" if record.levelno >= logging.ERROR else record.levelname.lower()
        head = {"time": format_instant(record.created), "level": level, "event": getattr(record, "event", "note")}
        fields = {key: value for key, value in _fields(record).items() if value is not None and key not in head}
        if self._json:
            return json.dumps(head | fields, default=str)
        return " ".join([*head.values(), *(f"{key}={json.dumps(value, default=str)}" for key, value in fields.items())])


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == _OURS


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields: dict[str, object]
    if not _is_ours(record):
        fields = {"logger": record.name, "message": re.split(r"[:%<{'\"\n]", str(record.msg))[0].strip()[:120]}
    else:
        fields = dict(record.fields) if hasattr(record, "fields") else {"message": record.getMessage()}
    if record.exc_info and (error := record.exc_info[1]) is not None:
        frames = traceback.extract_tb(error.__traceback__)[-_FRAMES:]
        fields |= {"exception": type(error).__name__, "trace": [f"{f.filename}:{f.lineno}" for f in frames]}
        if isinstance(error, NegotiationError):
            fields["code"] = error.code
    return fields
