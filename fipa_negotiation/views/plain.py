"""Reads the messages of plain FIPA as the moves that they stand for."""

from contextlib import suppress

from fipa_negotiation.acl.content import (
    Accept,
    Cfp,
    Content,
    Done,
    Failure,
    NotUnderstood,
    Propose,
    Refuse,
    Reject,
    Withdraw,
)
from fipa_negotiation.acl.parts import Agenda
from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.views.event import Event


class PlainThread:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._request: Terms = {}
        self._proposals: dict[str, Terms] = {}
        self._accepted: set[str] = set()

    def event(self, message: PlainMessage, time: float, *, aside: bool) -> Event:
        content = None
        with suppress(CheckError):
            content = None if aside else self._content(message, time)
        said = {"performative": message.performative, "body": message.body}
        act = content.act if content else "aside"
        return Event(act, message.sender, time, content, [message.receiver], said, plain=True)

    def _content(self, message: PlainMessage, time: float) -> Content | None:
        act, ontology = message.performative, self._ontology
        reason, detail = message.remark("no-bid" if act == "refuse" else "cancelled")
        match act:
            case "cfp":
                self._request = message.terms(ontology)
                return Cfp(Agenda(ontology.digest, self._request, "buyer"), message.deadline() or 0.0)
            case "propose":
                terms = ontology.with_defaults({**self._request, **message.terms(ontology)})
                self._proposals[message.sender] = terms
                return Propose(terms, time)
            case "accept-proposal":
                self._accepted.add(message.receiver)
                return Accept("", self._proposals.get(message.receiver, {}))
            case "reject-proposal":
                return Reject(message.remark("not-chosen")[0])
            case "inform":
                return Done(detail)
            case "refuse" | "failure" | "not-understood" if message.sender in self._accepted:
                return Failure(detail)
            case "refuse":
                return Refuse(reason)
            case "not-understood":
                return NotUnderstood(reason, detail)
        return Withdraw(reason) if act in ("cancel", "failure") else None
