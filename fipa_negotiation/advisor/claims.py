"""What a certificate claims, and `/verify`, which trusts neither the claim nor any key that comes with it."""

from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import TypedDict

from fipa_negotiation.advisor import general, judging
from fipa_negotiation.advisor.certificates import Certificate, Payload, signer_of
from fipa_negotiation.advisor.fields import OpenModel, documented
from fipa_negotiation.advisor.general_terms import GeneralFinding, GeneralRequest
from fipa_negotiation.advisor.terms import Claim, RefereeRequest
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import Json

PRICE_AND_DEADLINE, ANY_TERMS = "Pareto negotiation certificate", "Pareto negotiation certificate, any terms, version 1"


class GeneralAnswer(GeneralFinding):
    certificate: Certificate


class VerifyRequest(OpenModel):
    """A whole certificate may be sent as it is."""

    payload: dict[str, Any]
    signature: str
    public_key: str | None = None
    """It is never trusted. If it is given, it must be the trusted key that signed."""
    algorithm: str = "ed25519"


@documented
class VerifyAnswer(TypedDict):
    signature_valid: bool
    """Our own key signed the payload, or one that we were told to trust."""
    claim_recomputed: dict[str, Any] | None
    """The claim that follows from the inputs; null if they cannot be read."""
    claim_matches: bool
    verdict: str


def referee(request: RefereeRequest) -> Json:
    """Its `certificate` is a payload, yet to be signed."""
    finding = judging.judge(request)
    return _claiming(finding, PRICE_AND_DEADLINE, judging.inputs_of(request), [*Claim.__annotations__])


def referee_terms(request: GeneralRequest, place: Place) -> Json:
    inputs = request.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude={"include_frontier"})
    return _claiming(general.judge_general(request, place), ANY_TERMS, inputs, general.CLAIMED)


def _claiming(finding: Mapping[str, Any], statement: str, inputs: Json, claimed: Sequence[str]) -> Json:
    claim = {key: finding[key] for key in claimed}
    return {**finding, "certificate": Payload(statement=statement, inputs=inputs, claim=claim)}


def verify(request: VerifyRequest, keys: Sequence[PublicKey]) -> VerifyAnswer:
    signer = signer_of(request.payload, request.signature, keys)
    named = signer is not None and (request.public_key or signer.raw.hex()).lower() == signer.raw.hex()
    valid = named and request.algorithm.lower() == "ed25519"
    claim: Json | None
    try:
        claim = _recompute(request.payload)
    except InputError as error:
        claim, matches, about = None, False, f"Its claim cannot be recomputed: {error}"
    else:
        wrong = _differences(claim, request.payload.get("claim"))
        matches = not wrong
        about = f"Its claim is wrong about {', '.join(wrong)}." if wrong else "Its claim follows from its inputs."
    signed = "A trusted key signed this." if valid else "No trusted key signed this as it stands."
    verdict = f"{'Valid' if valid and matches else 'Not valid'}. {signed} {about}"
    return VerifyAnswer(signature_valid=valid, claim_recomputed=claim, claim_matches=matches, verdict=verdict)


def is_heavy(request: VerifyRequest) -> bool:
    try:
        return judging.is_heavy(RefereeRequest.parse(request.payload.get("inputs"), Place()))
    except InputError:
        return request.payload.get("statement") == ANY_TERMS


def _recompute(payload: Json) -> Json:
    statement, inputs, place = payload.get("statement"), payload.get("inputs"), Place().at("payload", "inputs")
    if statement == PRICE_AND_DEADLINE:
        answer = referee(RefereeRequest.parse(inputs, place))
    elif statement == ANY_TERMS:
        answer = referee_terms(GeneralRequest.parse(inputs, place), place)
    else:
        raise InputError("bad-value", f"the statement {brief(statement)} is not known")
    claim: Json = answer["certificate"]["claim"]
    return claim


def _differences(right: Json, claimed: object) -> list[str]:
    given = claimed if isinstance(claimed, dict) else {}
    wrong = [key for key in right if key not in given or not _same(right[key], given[key])]
    return wrong + [brief(key) for key in given if key not in right][:5]


def _same(one: object, other: object) -> bool:
    """1 is 1.0, but not `true`."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)
