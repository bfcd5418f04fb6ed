"""The fairness certificate: a referee's word on one deal. It shows no term, no party and no preference."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import VERSION, Digest, Flag, Instant, Json, Record, Version, dump, format_instant, load

MAX_LENGTH = 100_000
_SKEW = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Fairness(Record):
    """The payload. Its lists are in the order of the deal's parties."""

    v: Version
    token: str
    """The referee's."""
    time: Instant
    deal: Digest
    individually_rational: Annotated[tuple[Flag, ...], Field(min_length=2)]
    pareto_efficient: Flag
    inputs: tuple[Digest, ...]
    """The hash of each party's disclosure, which holds a salt."""

    def __post_init__(self) -> None:
        if len(self.inputs) != len(self.individually_rational):
            raise ValueError("each party has one input and one verdict")


def sign_fairness(deal: str, verdicts: Json, inputs: list[str], chain: Chain, key: PrivateKey, now: float) -> str:
    payload = {"v": VERSION, "token": chain.tokens[0], "time": format_instant(now), "deal": deal, "inputs": inputs}
    return sign(Typ.FAIRNESS, dump(load(Fairness, payload | verdicts)), key)


@dataclass(frozen=True, kw_only=True)
class FairnessCertificate:
    """A referee's verdicts on a deal, verified. Parties are named by their JIDs."""

    jws: str
    """The certificate as signed: what to keep, and to hand to an escrow."""
    referee: str
    deal: str
    """The deal's hash."""
    individually_rational: dict[str, bool]
    pareto_efficient: bool
    inputs: dict[str, str]
    """The salted hash of what each party told the referee."""

    @classmethod
    def _verify(cls, text: str, certified: Certificate, referee: str, trust: Trust, now: float) -> Self:
        """It outlives the token that it was signed under, unless that is revoked: a thief can write any time."""
        if len(text) > MAX_LENGTH:
            raise CheckError("too-large", f"a fairness certificate has at most {MAX_LENGTH} characters")
        jws, deal = Jws.split(text, Typ.FAIRNESS), certified.deal
        said = load(Fairness, jws.unverified())
        jws.verify((chain := Chain.parse([said.token])).key)
        trust.check(chain, said.time)
        if trust.has_revoked(chain.principal_key, chain.id, now):
            raise CheckError("token-revoked", f"the token of {chain.agent} is revoked", "Ask the referee again.")
        if said.time > now + _SKEW:
            raise CheckError("clock-skew", f"the fairness certificate is dated over {_SKEW} s ahead of our clock")
        if chain.agent != referee:
            raise CheckError("untrusted", f"it is signed by {chain.agent}, and the referee is {referee}")
        check_neutral(chain, certified)
        if said.deal != deal.hash or len(said.inputs) != len(deal.parties):
            raise CheckError(
                "wrong-deal", "the fairness certificate is for another deal", "Give the one for this deal."
            )
        return cls(
            jws=text,
            referee=referee,
            deal=said.deal,
            individually_rational=dict(zip(deal.parties, said.individually_rational, strict=True)),
            pareto_efficient=said.pareto_efficient,
            inputs=dict(zip(deal.parties, said.inputs, strict=True)),
        )


def check_neutral(referee: Chain, certified: Certificate) -> None:
    """Any holder of a token can delegate to any JID, so only a principal's own token makes a referee."""
    if referee.delegators or referee.conversation:
        raise CheckError("untrusted", f"the token of {referee.agent} is delegated, or for one negotiation")
    if any(
        party.agent == referee.agent or party.principal_key == referee.principal_key
        for party in certified.chains.values()
    ):
        cause = f"{referee.agent} acts for {referee.principal!r}, which is a party to the deal"
        raise CheckError("not-neutral", cause, "Name a referee of another principal.")
