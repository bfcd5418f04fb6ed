"""A Genius folder. The root tag tells a domain from a profile; a file's name never does."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from fipa_negotiation.errors import InputError
from fipa_negotiation.scenario.importing import choosing
from fipa_negotiation.scenario.importing.genius_domain import read_domain
from fipa_negotiation.scenario.importing.genius_profile import check_linear, profile_kind, read_profile
from fipa_negotiation.scenario.importing.markup import Element, parse_markup, read_markup, root_tag
from fipa_negotiation.scenario.importing.origin import Origin, listing

_DOMAIN, _PROFILE = "negotiation_template", "utility_space"


@dataclass(frozen=True, eq=False)
class _File:
    origin: Origin
    text: str

    @cached_property
    def root(self) -> Element:
        return parse_markup(self.text, self.origin)

    @property
    def kind(self) -> choosing.Kind:
        with suppress(InputError):  # It is raised again if this file is chosen.
            return profile_kind(self.root)
        return choosing.Kind.ORDINARY


def is_genius(path: Path) -> bool:
    with suppress(InputError):
        return path.suffix.lower() == ".xml" and root_tag(read_markup(Origin(path))) in (_DOMAIN, _PROFILE)
    return False


def read_genius(
    paths: Sequence[Path], names: Sequence[str] | None, folder: Origin
) -> tuple[dict[str, Any], dict[Path, dict[str, Any]]]:
    """The terms, and the preferences in each chosen file."""
    domains, profiles = _sort(paths, folder)
    kinds = {path: file.kind for path, file in profiles.items()}
    picked = choosing.candidates(kinds, folder) if names is None else choosing.named(kinds, names, folder)
    chosen = [profiles[path] for path in picked]
    for file in chosen[: 2 if names is None else None]:
        check_linear(file.root, file.origin)
    if len(domains) > 1:
        domain, chosen = _match(domains, list(combinations(chosen, 2)) if names is None else [chosen], folder)
        folder.note(f"it holds {len(domains)} domains, and {domain.origin.path.name} fits the profiles best")
    else:
        domain, chosen = (domains or chosen)[0], chosen[: 2 if names is None else None]
    if names is None:
        choosing.note_left_out(picked, [file.origin.path for file in chosen], folder)
    if not domains:
        folder.note(f"it holds no domain, so the issues are those of {domain.origin.path.name}")
    issues = read_domain(domain.root, domain.origin)
    for tag in ("reservation", "discount_factor"):
        if domains and any(domain.root.outline(tag)):
            domain.origin.note(f"a <{tag}> counts only in a profile, so this one is left out")
    preferences = {file.origin.path: read_profile(file.root, issues, file.origin) for file in chosen}
    for file in dict.fromkeys((domain, *chosen)):
        file.origin.warn()
    return {issue.name: issue.term() for issue in issues.values()}, preferences


def _sort(paths: Sequence[Path], folder: Origin) -> tuple[list[_File], dict[Path, _File]]:
    domains, profiles = [], {}
    for path in paths:
        file = _File(origin := Origin(path), read_markup(origin))
        if (tag := root_tag(file.text)) == _DOMAIN:
            domains.append(file)
        elif tag == _PROFILE:
            profiles[path] = file
        else:
            folder.note("a file that is neither a domain nor a profile is skipped", path.name)
    return domains, profiles


def _match(domains: list[_File], groups: Sequence[Sequence[_File]], folder: Origin) -> tuple[_File, list[_File]]:
    """The first group of profiles that one domain suits best of all, and that domain."""

    @cache
    def homes(profile: _File) -> list[_File]:
        misfits = {domain: count for domain in domains if (count := _misfits(domain, profile)) is not None}
        if not misfits:  # Passing it over would hide its mistake.
            nearest = _nearest(domains, profile)
            read_profile(profile.root, read_domain(nearest.root, nearest.origin), profile.origin)
        return [domain for domain, count in misfits.items() if count == min(misfits.values())]

    for group in groups:
        if shared := [domain for domain in domains if all(domain in homes(profile) for profile in group)]:
            return _nearest(shared, group[0]), list(group)
    found = listing([domain.origin.path.name for domain in domains])
    fix = "Choose profiles of one domain with --profiles, or give each domain a folder."
    raise folder.error("profile-mismatch", f"the profiles belong to different domains among {found}", fix)


def _misfits(domain: _File, profile: _File) -> int | None:
    """How many repairs it takes to read a profile against a domain. `None` if it cannot be done."""
    trial = Origin(profile.origin.path)
    try:
        read_profile(profile.root, read_domain(domain.root, Origin(domain.origin.path)), trial)
    except InputError:
        return None
    return sum(len(subjects) or 1 for subjects in trial.repairs.values())


def _nearest(domains: list[_File], profile: _File) -> _File:
    """The first of those whose names begin most like the profile's."""
    name = profile.origin.path.stem
    return max(domains, key=lambda file: sum(file.origin.path.stem.startswith(name[: i + 1]) for i in range(len(name))))
