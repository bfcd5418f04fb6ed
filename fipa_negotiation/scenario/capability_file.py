"""The file of `capability check`: a check, its policy and its trust roots. It may name files in place of JWS."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import Field

from fipa_negotiation.authority import files
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.capability.files import read_evidence_file
from fipa_negotiation.capability.request import CandidateSpec, CheckSpec, answer_check
from fipa_negotiation.capability.spec import build_policy, check_names
from fipa_negotiation.capability.verdict import Verdict
from fipa_negotiation.documents.model import WholeFile
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.scenario.spec import TimedPolicySpec

_JWS = re.compile(r"eyJ[\w-]*\.[\w-]*\.[\w-]*")


class CheckFileSpec(WholeFile, CheckSpec):
    trust: str | None = None
    """The trust roots. Without them, no signed evidence counts."""
    revocations: list[str] = Field(default_factory=list)
    policy: TimedPolicySpec = TimedPolicySpec()


def check_file(path: Path, now: float) -> Verdict:
    data, place = read_document(path)
    spec = CheckFileSpec.parse(data, place)
    trust = Trust()
    if spec.revocations and spec.trust is None:
        raise place.at("revocations").error("missing-key", "there are no trust roots for them", "Add `trust: FILE`.")
    if spec.trust is not None:
        lists = [place.at("revocations", index).existing(name) for index, name in enumerate(spec.revocations)]
        trust = files.read_trust(place.at("trust").existing(spec.trust), lists)
    check_names(spec.policy, [root.principal for root in trust.roots.values()], place.at("policy"))
    read: dict[str, Any] = {
        "candidate": _inlined(spec.candidate, place.at("candidate")),
        "alternates": [_inlined(one, place.at("alternates", index)) for index, one in enumerate(spec.alternates)],
        "record": _pieces(spec.record, read_evidence_file, place.at("record")),
    }
    policy = build_policy(spec.policy, place.at("policy"))
    return answer_check(spec.model_copy(update=read), place, policy=policy, trust=trust, now=now)


def _inlined(candidate: CandidateSpec, place: Place) -> CandidateSpec:
    tokens = _pieces(candidate.tokens, files.read_tokens, place.at("tokens"))
    evidence = _pieces(candidate.evidence, read_evidence_file, place.at("evidence"))
    return candidate.model_copy(update={"tokens": tokens, "evidence": evidence})


def _pieces(entries: list[str], read: Callable[[Path], list[str]], place: Place) -> list[str]:
    return [
        piece
        for index, entry in enumerate(map(str.strip, entries))
        for piece in ([entry] if _JWS.fullmatch(entry) else read(place.at(index).existing(entry)))
    ]
