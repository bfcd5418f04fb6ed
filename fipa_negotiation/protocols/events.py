"""How events other than messages and answers are spelt in the journal."""

from collections.abc import Callable
from dataclasses import dataclass

from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.protocols.vocabulary import (
    Authorise,
    Cancel,
    LocalEvent,
    Overridden,
    Resume,
    Start,
    Timer,
    WorkReport,
)
from fipa_negotiation.wire import Json, Record, dump, load


@dataclass(frozen=True, slots=True)
class _Bounds(Record):
    bounds: tuple[dict[str, Bound], ...]


def describe_event(event: LocalEvent) -> tuple[Json, Json | None]:
    """Its data, and its private data."""
    match event:
        case Start(present, absent):
            tokens = {peer: chain.id for peer, chain in present.items() if chain}
            return {"event": "start", "present": tokens, "absent": dict(absent)}, None
        case Cancel(reason):
            return {"event": "cancel", "reason": reason}, None
        case WorkReport(done, detail):
            return {"event": "work", "done": done, "detail": detail}, None
        case Authorise(chain, bounds):
            return {"event": "authorise", "token": chain.id}, dump(_Bounds(bounds))
        case Resume(amended):
            return {"event": "resume"}, {"amended": spell_terms(amended)}
        case Overridden(transaction, commit, jws):
            return {"event": "override", "transaction": transaction, "commit": commit, "override": jws}, None
    return {"event": "timer"}, None


def read_event(data: Json, private: Json, ontology: Ontology, chain: Callable[[str], Chain]) -> LocalEvent:
    match data["event"]:
        case "start":
            return Start({peer: chain(token) for peer, token in data["present"].items()}, data["absent"])
        case "cancel":
            return Cancel(data["reason"])
        case "work":
            return WorkReport(data["done"], data["detail"])
        case "authorise":
            return Authorise(chain(data["token"]), load(_Bounds, private).bounds)
        case "resume":
            return Resume(ontology.decode(private["amended"]))
        case "override":
            return Overridden(data["transaction"], data["commit"], data["override"])
    return Timer()
