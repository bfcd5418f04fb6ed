"""What a party tells a referee about one deal. Its hash is that of its exact text.

It names its deal and its party, so a box that is copied from an export is of no use to anyone else.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fipa_negotiation.authority.limits import Bound, spell_bounds
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.ranges import Ranges, intersect, pinned
from fipa_negotiation.preferences.spec import PreferencesSpec, build_preferences
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.wire import VERSION, Digest, Jid, Json, Record, Salt, Version, dump, load, parse_json, to_json

MAX_LENGTH = 50_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Disclosure(Record):
    v: Version
    deal: Digest
    party: Jid
    salt: Salt
    preferences: dict[str, Any]
    """As in a scenario file, in the deal's ontology."""
    bounds: dict[str, Bound] = field(default_factory=dict)
    """The values that the party's mapping can express. No other outcome counts."""


def write_disclosure(deal: Deal, party: str, salt: str, preferences: Json, allowed: Ranges) -> str:
    bounds = spell_bounds({name: values for name, values in allowed.items() if not deal.ontology.terms[name].free})
    told = Disclosure(v=VERSION, deal=deal.hash, party=party, salt=salt, preferences=preferences, bounds=bounds)
    if len(text := to_json(dump(told))) > MAX_LENGTH:
        cause = f"the preferences take {len(text):,} characters, and a referee reads {MAX_LENGTH:,}"
        raise InputError("too-large", cause, "Give simpler ones.", field="preferences")
    return text


def read_disclosure(text: str, deal: Deal, party: str) -> tuple[Preferences, Ranges]:
    """A refusal is journalled in the clear, so it quotes nothing."""
    try:
        told = load(Disclosure, parse_json(text))
        preferences = build_preferences(PreferencesSpec.parse(told.preferences, Place()), deal.ontology, Place())
        ranges = {name: bound.on(deal.ontology.term(name)) for name, bound in told.bounds.items()}
    except (CheckError, InputError):
        raise CheckError(
            "malformed", "the box holds no disclosure in the deal's ontology", "See docs/referee.md."
        ) from None
    if (told.deal, told.party) != (deal.hash, party):
        raise CheckError("wrong-deal", "the disclosure is for another deal, or by another party")
    if any(deal.terms[name] not in allowed for name, allowed in ranges.items()):
        raise CheckError("malformed", "the deal lies outside the bounds of the disclosure")
    return preferences, ranges


def judge_disclosures(deal: Deal, texts: Mapping[str, str]) -> Json | None:
    """The verdicts, or `None` if they take too much work. It may take seconds."""
    from fipa_negotiation.fairness.long_term import LongTermJudge  # Only a referee loads NumPy.

    told: Sequence[tuple[Preferences, Ranges]] = [read_disclosure(texts[jid], deal, jid) for jid in deal.parties]
    # At the deal's own values, since a winner's share of a quantity is not what was requested.
    fixed = {
        name: value for name, value in deal.terms.items() if name in deal.request or deal.ontology.terms[name].free
    }
    try:
        ranges = intersect(pinned(fixed), *(allowed for _, allowed in told))
        judge = LongTermJudge(deal.ontology, [preferences for preferences, _ in told], ranges)
        better = judge.dominating(utilities := judge.utilities(deal.terms))
    except InputError:
        return None
    return {"individually_rational": [*judge.rational(utilities)], "pareto_efficient": better is None}
