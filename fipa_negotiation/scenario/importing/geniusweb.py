"""A GeniusWeb folder. Each profile embeds its domain, so no other file is read."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.scenario.importing import choosing
from fipa_negotiation.scenario.importing.geniusweb_profile import Domain, member, read_domain, read_profile
from fipa_negotiation.scenario.importing.origin import Origin

_LINEAR = "LinearAdditiveUtilitySpace"
_PROFILE = re.compile(r'\s*\{\s*"(\w*UtilitySpace|\w*PartialOrdering)"')


@dataclass(frozen=True)
class _Profile:
    origin: Origin
    body: dict[str, Any]
    domain: Domain


def is_geniusweb(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".json" and _profile_type(path) is not None
    except InputError as error:  # A profile in another encoding is still one, and is refused for that reason.
        return error.code == "bad-encoding" and _PROFILE.match(path.read_text("latin-1")) is not None


def read_geniusweb(
    paths: Sequence[Path], names: Sequence[str] | None, folder: Origin
) -> tuple[dict[str, Any], dict[Path, dict[str, Any]]]:
    """The terms, and the preferences in each chosen file."""
    kinds = {}
    for path in paths:
        if is_geniusweb(path):
            kind = _profile_type(path)
            kinds[path] = choosing.Kind.ORDINARY if kind == _LINEAR else choosing.Kind.NON_LINEAR
        elif not _is_companion(path):
            folder.note("a file that is neither a domain nor a profile is skipped", path.name)
    picked = choosing.candidates(kinds, folder) if names is None else choosing.named(kinds, names, folder)
    if names is None:
        choosing.note_left_out(picked, picked := picked[:2], folder)
    first, *others = profiles = [_open(path) for path in picked]
    for other in others:
        if not other.domain.same_as(first.domain):
            cause = f"its domain is not that of {first.origin.path.name}"
            raise other.origin.error("profile-mismatch", cause, "Choose profiles of one domain with --profiles.")
    preferences = {one.origin.path: read_profile(one.body, first.domain, one.origin) for one in profiles}
    for profile in profiles:
        profile.origin.warn()
    return first.domain.terms(), preferences


def _is_companion(path: Path) -> bool:
    """A domain file or the organisers' `specials.json`."""
    with suppress(InputError):
        return isinstance(data := _parse(Origin(path)), dict) and bool(data.keys() & {"issuesValues", "pareto_front"})
    return False


def _profile_type(path: Path) -> str | None:
    """Found without parsing, so that a broken profile still holds its place among the others."""
    found = _PROFILE.match(read_text(path))
    return found[1] if found else None


def _open(path: Path) -> _Profile:
    origin = Origin(path)
    if (kind := _profile_type(path)) != _LINEAR:
        raise choosing.non_linear(origin, str(kind))
    body = member(_parse(origin), _LINEAR, origin)
    return _Profile(origin, body, read_domain(member(member(body, "domain", origin), "issuesValues", origin), origin))


def _parse(origin: Origin) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            if key in members and members[key] != value:
                raise origin.error("duplicate-key", f"{brief(key)} is given two values", "Keep one of the two.")
            members[key] = value
        return members

    try:
        return json.loads(read_text(origin.path), parse_float=Decimal, parse_int=Decimal, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        fix = "Check the brackets, commas and quotes there."
        raise origin.error("bad-syntax", f"not valid JSON: {error.msg}", fix, error.lineno) from None
    except (RecursionError, ArithmeticError):
        raise origin.error("too-large", "it nests too deeply, or holds a vast number", "Check the file.") from None
