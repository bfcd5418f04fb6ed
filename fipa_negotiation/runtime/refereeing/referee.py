"""Makes an agent a referee. Preferences are in the clear only in its memory, while it checks or judges them.

Whoever asks about a deal whose disclosures are all in has it judged, so a restart loses nothing.
"""

import asyncio
from functools import partial

from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.errors import CheckError, brief
from fipa_negotiation.fairness.bodies import Collect, Progress, RefereeLimits, Submit
from fipa_negotiation.fairness.certificate import check_neutral, sign_fairness
from fipa_negotiation.fairness.disclosure import judge_disclosures, read_disclosure
from fipa_negotiation.protocols.enquiry import Enquiry
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.proofs.office import Office
from fipa_negotiation.runtime.refereeing.docket import Docket
from fipa_negotiation.wire import Json, digest, dump, load


class Referee:
    def __init__(self, office: Office) -> None:
        self._office, self._judging = office, asyncio.Lock()
        self._kept: Docket | None = None

    async def answer(self, enquiry: Enquiry) -> Json:
        at_node = self._office.at_node
        match enquiry.action:
            case "submit":
                deal = at_node(partial(self._take, load(Submit, enquiry.body), enquiry))
            case "collect":
                deal = load(Collect, enquiry.body).deal
            case _:
                cause = f"a referee has no action {brief(enquiry.action)}"
                raise CheckError("unsupported-action", cause, "Use submit or collect.")
        if at_node(partial(self._opened, deal, enquiry)):
            async with self._judging:  # One at a time, which bounds the memory that judging takes.
                if ready := at_node(partial(self._opened, deal, enquiry)):
                    certificate, texts = ready
                    verdicts = await asyncio.to_thread(_judge, certificate, texts)
                    at_node(partial(self._record, deal, enquiry, texts, verdicts))
        return dump(at_node(partial(self._progress, deal, enquiry)))

    def _docket(self, node: Node) -> Docket:
        """A node that is built again after a failure of the store has another journal."""
        if self._kept is None or self._kept.journal is not node.outbox.journal:
            self._kept = Docket(node.outbox.journal)
        return self._kept

    def _take(self, body: Submit, enquiry: Enquiry, node: Node, now: float) -> str:
        config, certified = node.config, read_certificate(body.certificate)
        certified.check(config.trust)
        check_neutral(config.mandate.chain, certified)
        read_disclosure(text := _open(body.box, node), certified.deal, enquiry.chain.agent)
        limits = config.serves_referee or RefereeLimits()
        self._docket(node).file(certified, enquiry.chain, digest(text), body.box, limits, now)
        return certified.deal.hash

    def _opened(self, deal: str, enquiry: Enquiry, node: Node, now: float) -> tuple[Json, dict[str, str]] | None:
        """The deal's certificate and each party's disclosure, if it is ready to be judged."""
        card, texts = self._docket(node).find(deal, enquiry.chain, now), {}
        if card is None or not all("box" in party for party in card["parties"]):
            return None
        for party in card["parties"]:
            try:
                texts[party["jid"]] = _open(party["box"], node)
            except CheckError:  # Our key has changed. Its party will seal the same text again.
                del party["box"]
                self._docket(node).save(deal, card)
        return (card["certificate"], texts) if len(texts) == len(card["parties"]) else None

    def _record(
        self, deal: str, enquiry: Enquiry, texts: dict[str, str], verdicts: Json | None, node: Node, now: float
    ) -> None:
        card = self._docket(node).find(deal, enquiry.chain, now)  # Its time may have run out meanwhile.
        if card and all(party.get("input") == digest(texts[party["jid"]]) for party in card["parties"]):
            self._docket(node).save(deal, card | {"verdicts": verdicts})

    def _progress(self, deal: str, enquiry: Enquiry, node: Node, now: float) -> Progress:
        if (card := self._docket(node).find(deal, enquiry.chain, now)) is None:
            return Progress()
        own = next(party for party in card["parties"] if party["jid"] == enquiry.chain.agent)
        if "verdicts" not in card:
            missing = tuple(party["jid"] for party in card["parties"] if "box" not in party)
            return Progress(own["input"] if "box" in own else None, missing)
        if card["verdicts"] is None:
            fix = "Give the ontology's long terms a coarser `step`, for later deals."
            raise CheckError("not-judgeable", "the frontier of this deal is too large to find exactly", fix)
        # Signed anew each time, so that a certificate can be had under the token that is now in force.
        config, inputs = node.config, [party["input"] for party in card["parties"]]
        return Progress(
            own["input"], (), sign_fairness(deal, card["verdicts"], inputs, config.mandate.chain, config.key, now)
        )


def _open(box: str, node: Node) -> str:
    assert node.config.decryption_key, "a referee's configuration has `encryption`"
    return node.config.decryption_key.open(box)


def _judge(certificate: Json, texts: dict[str, str]) -> Json | None:
    return judge_disclosures(read_certificate(certificate).deal, texts)
