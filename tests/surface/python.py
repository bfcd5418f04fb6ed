"""The public names, with their members and parameters. Annotations are left out, since they name private types."""

import ast
import inspect
import textwrap
from dataclasses import fields, is_dataclass
from datetime import timedelta
from importlib import import_module

from tests.surface.facts import REQUIRED

PACKAGE = "fipa_negotiation"
MODULES = [PACKAGE, *(f"{PACKAGE}.{name}" for name in ("advisor", "payments", "conformance", "conformance.fixtures"))]

# The library makes these, so their constructors are private.
_MADE_BY_US = """Analysis AuctionResult Bids Calibration Call Challenge Deal DirectoryEntry FairnessCertificate Hold Kit
    Mediation NegotiatingAgent NegotiationBehaviour Payment Result RunResult SearchResult TournamentResult Transaction
    Turn"""

# Members of exported classes that are not public. The behaviour's are SPADE's to call.
_WITHHELD = """Deal.describe Deal.source DirectoryEntry.chain InputError(steps) InputError.steps
    NegotiationBehaviour.kill NegotiationBehaviour.match NegotiationBehaviour.on_end NegotiationBehaviour.run
    NegotiationBehaviour.set_agent NegotiationBehaviour.start"""

# Types that are handed out but not exported, by where a program meets them. Any members named are the public ones.
_HANDED_OUT = {
    "Analysis.assess()": "lab.analyze.Assessment",
    "Analysis.solutions[]": "fairness.judge.Solution",
    "Analysis.zone": "lab.analyze.Zone",
    "AuctionResult.winners[]": "bundles.auction.WinningBid",
    "Bids.bids[]": "preferences.history.Bid",
    "Calibration.acceptance[]": "lab.calibration.acceptance.Acceptance",
    "Calibration.exceptions[]": "lab.calibration.calibrate.Tally",
    "Calibration.refit": "lab.calibration.refit.Refit",
    "Calibration.refit.held_out": "lab.calibration.refit.HeldOut",
    "Call.feedback": "preferences.history.Feedback",
    "Call.lot": "preferences.bundles.Lot item_prices items payment reverse",
    "Call.outcry": "preferences.outcry.Outcry next_price rising seconds_left standing",
    "Call.round": "preferences.history.Round",
    "Call.scoring": "preferences.quality.scoring.Scoring reserve_score score terms unvalued value",
    "Call.scoring.terms[]": "preferences.quality.schedule.Schedule covered points",
    "NegotiatingAgent.directory": "runtime.directory_client.DirectoryClient",
    "NegotiatingAgent.wait_for_work()[]": "protocols.vocabulary.WorkReport",
    "RunResult.deals[]": "scenario.outcome.RunDeal",
    "RunResult.incidents[]": "scenario.outcome.Incident",
    "Turn.bounds[]": "ontology.ranges.Range __contains__ max min values",
    "Turn.history[]": "preferences.history.Step",
    "Turn.ontology": "ontology.ontology.Ontology name price terms version",
    "Turn.ontology.terms[]": "ontology.terms.Term currency default max min name step type unit values",
    "Turn.preferences": "preferences.utility.Preferences discount reservation utility weights",
    "Turn.space": "preferences.space.Space",
    "load_agent()": "runtime.aioxmpp.agent.AioxmppAgent",
}
_SPECIAL = ("__aenter__", "__contains__", "__enter__")


def describe():
    facts = {}
    for module in map(import_module, MODULES):
        prefix = f"{module.__name__}.".removeprefix(f"{PACKAGE}.")
        for name in sorted(module.__all__):
            if inspect.isclass(thing := getattr(module, name)):
                facts |= _class(prefix + name, thing)
            elif name.startswith("conformance_"):
                facts[prefix + name] = ["pytest fixture"]
            else:
                facts |= _function(prefix + name, thing, "function")
    for name, entry in _HANDED_OUT.items():
        home, *public = entry.split()
        module, _, kind = home.rpartition(".")
        facts |= _members(name, getattr(import_module(f"{PACKAGE}.{module}"), kind), public)
    return {name: traits for name, traits in facts.items() if not any(_is_within(name, w) for w in _WITHHELD.split())}


def parameters(name, function):
    facts, given = {}, [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, one in enumerate(given, 1):
        if one.kind in (one.VAR_KEYWORD, one.VAR_POSITIONAL):
            facts[f"{name}({'**' if one.kind is one.VAR_KEYWORD else '*'})"] = []
        elif not one.name.startswith("_"):
            ways = [f"position {position}"] * (one.kind is not one.KEYWORD_ONLY)
            ways += ["keyword"] * (one.kind is not one.POSITIONAL_ONLY)
            facts[f"{name}({one.name})"] = [*ways, _default(one.default)]
    return facts


def _is_within(name, member):
    return name == member or name.startswith(f"{member}(")


def _default(value):
    if value is inspect.Parameter.empty:
        return REQUIRED
    plain = isinstance(value, str | int | float | tuple | timedelta | None)
    return (
        f"default {int(value) if isinstance(value, float) and value.is_integer() else value!r}" if plain else "optional"
    )


def _function(name, function, kind):
    return {name: [f"async {kind}" if inspect.iscoroutinefunction(function) else kind]} | parameters(name, function)


def _class(name, kind):
    exported = import_module(PACKAGE).__all__
    bases = [base for base in kind.__mro__[1:] if base.__name__ in (*exported, "Exception", "UserWarning")]
    spade = [base for base in kind.__mro__ if base.__module__.startswith("spade.")][:1]
    facts = {name: ["class", *(f"is {base.__name__}" for base in bases), *(f"is spade's {b.__name__}" for b in spade)]}
    has_constructor = inspect.isfunction(kind.__init__) and not getattr(kind, "_is_protocol", False)
    if has_constructor and kind.__name__ not in _MADE_BY_US.split():
        facts |= parameters(name, kind.__init__)
    return facts | _members(name, kind)


def _members(name, kind, public=()):
    own = [base for base in kind.__mro__ if base.__module__.startswith(PACKAGE)]
    members = {member for base in own for member in (*vars(base), *_assigned(base))}
    members |= {one.name for one in fields(kind)} if is_dataclass(kind) else set()
    facts = {}
    for member in sorted(members & {*public} if public else members):
        if member.startswith("_") and member not in _SPECIAL:
            continue
        found = inspect.getattr_static(kind, member, None)
        if isinstance(found, classmethod | staticmethod):
            facts |= _function(f"{name}.{member}", getattr(kind, member), "class method")
        elif inspect.isfunction(found):
            facts |= _function(f"{name}.{member}", found, "method")
        else:
            facts[f"{name}.{member}"] = ["attribute"]
    return facts


def _assigned(kind):
    """The attributes that its methods give to `self`."""
    for method in vars(kind).values():
        if inspect.isfunction(method) and method.__code__.co_filename == inspect.getfile(kind):
            for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(method)))):
                stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if stored and getattr(node.value, "id", None) == "self":
                    yield node.attr
