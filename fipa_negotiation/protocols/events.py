"""How events other than messages and answers are spelt in the journal."""

from collections.abc import Mapping

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.protocols.vocabulary import Cancel, Start, Timer, WorkReport
from fipa_negotiation.wire import Json

LocalEvent = Start | Timer | Cancel | WorkReport


def describe_event(event: LocalEvent) -> Json:
    match event:
        case Start(present, absent):
            tokens = {peer: chain.id for peer, chain in present.items() if chain}
            return {"event": "start", "present": tokens, "absent": dict(absent)}
        case Cancel(reason):
            return {"event": "cancel", "reason": reason}
        case WorkReport(done, detail):
            return {"event": "work", "done": done, "detail": detail}
    return {"event": "timer"}


def read_event(data: Json, chains: Mapping[str, Chain]) -> LocalEvent:
    match data["event"]:
        case "start":
            return Start({peer: chains[token] for peer, token in data["present"].items()}, data["absent"])
        case "cancel":
            return Cancel(data["reason"])
        case "work":
            return WorkReport(data["done"], data["detail"])
    return Timer()
