"""Makes the scenarios that compare a party's lies with its truth. All are built, and so checked, before any is played.

What is drawn depends on the seed and the path alone, so the truth and every lie meet the same others.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any

from fipa_negotiation.documents.written import Unquoted
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.lab.campaign import check_size
from fipa_negotiation.lab.notation import label
from fipa_negotiation.lab.payoffs import measure_of
from fipa_negotiation.lab.variants import MAX_VARIANTS, Settings, Variant, make_variants
from fipa_negotiation.scenario.model import Scenario

TRUTH = "none"
"""The name of the lie that is none."""
_SPAN = re.compile(r"(-?\d{1,12}(?:\.\d{1,12})?)\.\.(-?\d{1,12}(?:\.\d{1,12})?)")


@dataclass(frozen=True)
class Trial:
    """The seeds of one setting that drew the same truth."""

    setting: int
    drawn: Mapping[str, Any]
    seeds: Sequence[int]
    played: Mapping[str, Scenario]
    """By the name of the lie, with the truth first."""


def make_trials(
    settings: Sequence[Variant], liar: str, lies: Settings, draws: Mapping[str, Sequence[Any]], seeds: range
) -> list[Trial]:
    for path in draws.keys() & settings[0].values.keys():
        raise InputError("bad-value", f"{path} is both set and drawn", "Keep one.", field="--draw")
    each = len(settings) * len(_with_lies(settings[0].scenario, liar, lies))
    check_size(each * len(seeds), "Use fewer values or seeds.")
    alike: dict[str, tuple[dict[str, Any], list[int]]] = {}
    for seed in seeds:
        drawn = {path: _draw(path, values, seed) for path, values in draws.items()}
        alike.setdefault(label(drawn), (drawn, []))[1].append(seed)
        if each * len(alike) > MAX_VARIANTS:
            cause = f"the settings, lies and draws make more than {MAX_VARIANTS:,} different scenarios"
            raise InputError("too-large", cause, "Use fewer values or seeds, or draw with fewer decimal places.")
    trials = []
    for index, setting in enumerate(settings):
        for drawn, chosen in alike.values():
            one = {path: [value] for path, value in drawn.items()}
            (truth,) = make_variants(setting.scenario.data, setting.scenario.place, one)
            trials.append(Trial(index, drawn, chosen, _with_lies(truth.scenario, liar, lies)))
    return trials


def _draw(path: str, values: Sequence[Any], seed: int) -> Any:
    """One of the values. `LOW..HIGH` gives a number with as many decimal places as its ends have."""
    rng = Random(f"{seed}/{path}")
    value = rng.choice(values)
    if not (isinstance(value, Unquoted) and (span := _SPAN.fullmatch(value))):
        return value
    places = max(len(end.partition(".")[2]) for end in span.groups())
    low, high = (int(Decimal(end).scaleb(places)) for end in span.groups())
    if low > high:
        raise InputError("bad-value", f"{value} runs backwards", "Put the lower end first.", field=path)
    return Unquoted(f"{Decimal(rng.randint(low, high)).scaleb(-places):f}")


def _with_lies(truth: Scenario, liar: str, lies: Settings) -> dict[str, Scenario]:
    """The paths of `lies` start inside the liar's own entry, so a lie cannot change anyone else."""
    if liar not in truth.parties:
        raise InputError("unknown-party", f"no party is called {brief(liar)}", suggest(liar, truth.parties))
    if measure_of(truth, liar) is None:
        fix = "Give it `preferences`, a `cost`, a `valuation` or a `reserve`."
        raise truth.parties[liar].place.error("missing-key", f"nothing says what a deal is worth to {liar}", fix)
    played, prefix = {TRUTH: truth}, f"parties.{liar}."
    for path in lies:
        if path.startswith("parties."):
            fix = f"Start the path inside the liar's own entry, like --lie {path.split('.', 2)[-1]}=..."
            raise InputError("bad-path", f"a lie is a key of {liar}, and not of the scenario", fix, field=path)
    for variant in make_variants(truth.data, truth.place, {prefix + path: values for path, values in lies.items()}):
        lie = ", ".join(f"{path.removeprefix(prefix)}={label(value)}" for path, value in variant.values.items())
        if list(variant.scenario.parties) != list(truth.parties):
            raise InputError("bad-path", "a lie cannot change who takes part", "Keep the name.", field=lie)
        played[lie] = variant.scenario
    return played
