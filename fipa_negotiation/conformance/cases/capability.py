"""docs/spec/capability.md. The testers share a principal, so the target's own vouches for them."""

import secrets
from functools import partial
from typing import Any, TypeVar

from fipa_negotiation.acl.content import Declined, Informed, Response
from fipa_negotiation.authority import files
from fipa_negotiation.capability.bodies import PROTOCOL, AskEvidence, SetChallenge, Shown, Solved
from fipa_negotiation.capability.evidence import read_evidence
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import AnyOf, case
from fipa_negotiation.conformance.enquirer import LIFE, Enquirer
from fipa_negotiation.conformance.folder import TARGET, TESTER
from fipa_negotiation.conformance.identity import Identity
from fipa_negotiation.conformance.peer import Peer
from fipa_negotiation.conformance.scripts import reach
from fipa_negotiation.conformance.verdicts import Inconclusive, checking, require
from fipa_negotiation.conformance.watch import QUIET
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import VERSION, Json, format_instant, load

T = TypeVar("T")
_TASK, _CALLS = "conformance", AnyOf(("contract-net", "vickrey"))
_checker = partial(case, protocols=_CALLS, roles="initiator", peers=2, fresh=True, capability=True)
_subject = partial(case, roles="responder", capability=True)


def _voucher(bench: Bench) -> PrivateKey:
    return files.read_key(bench.folder.path / "principal.key")


def _attestation(subject: str, key: PrivateKey, **claims: Any) -> str:
    now = int(clock())
    usual = {"v": VERSION, "iss": TARGET, "issuer_key": key.public.to_jwk(), "sub": subject, "task": _TASK}
    return sign(Typ.ATTESTATION, usual | {"nbf": now - 7200, "exp": now + 3600} | claims, key)


def _completion(subject: str, signer: Identity, key: PrivateKey | None = None, **claims: Any) -> str:
    usual = {"v": VERSION, "tokens": list(signer.tokens), "sub": subject, "task": _TASK, "deal": secrets.token_hex(32)}
    usual |= {"outcome": "done", "time": format_instant(clock()), "value": "1000.00", "currency": "EUR"}
    return sign(Typ.COMPLETION, usual | claims, key or signer.key)


def _reference(bench: Bench, principal: PrivateKey, **claims: Any) -> Identity:
    claims.setdefault("iss", TARGET)
    return Identity.issue(f"reference@{bench.target.partition('@')[2]}", principal, **claims)


async def _request(peer: Peer, action: str, kind: type[T]) -> tuple[T, partial[None]]:
    """The body of the target's request, and a way to answer it."""
    heard, body = await (enquirer := Enquirer(peer, PROTOCOL)).asked(action)
    with checking(f"the body of its {action!r} is wrong", "CAP-1"):
        return load(kind, body), partial(enquirer.inform, heard)


async def _examined(bench: Bench, *shown: list[str], challenges: bool = False) -> None:
    """Have the target call, and show each peer's evidence."""
    for peer in bench.peers:
        await peer.greet()
    bench.ask(bench.peers, request={"item": "checked", "quantity": policy.QUANTITY}, reserve={"price": policy.RESERVE})
    for peer, evidence in zip(bench.peers, shown, strict=True):
        _, answer = await _request(peer, "evidence", AskEvidence)
        answer({"claims": ["We have never failed."], "evidence": evidence, "challenges": challenges})


async def _only_first_is_called(bench: Bench, why: str) -> None:
    proven, other = bench.peers
    await proven.opened()
    require(not await bench.watch.within(QUIET, lambda: other.sessions), f"it called a bidder that {why}")


async def _worthless(bench: Bench, why: str, evidence: list[str]) -> None:
    await _examined(bench, [_attestation(bench.peer.jid, _voucher(bench))], evidence)
    await _only_first_is_called(bench, why)


@_checker("CAP-1", "evidence")
async def _asks_for_evidence(bench: Bench) -> None:
    """It asks for evidence in the stated form, and takes a sound attestation and a sound completion."""
    first, second = bench.peers
    key = _voucher(bench)
    await _examined(bench, [_attestation(first.jid, key)], [_completion(second.jid, _reference(bench, key))])
    for peer in bench.peers:
        await peer.opened()


@_checker("CAP-2", "own-principal", waits=QUIET)
async def _own_principal(bench: Bench) -> None:
    """Claims, and what the bidder's own principal or a sibling has signed, admit nobody."""
    peer, key = bench.peers[1], bench.folder.principal
    own = [_attestation(peer.jid, key, iss=TESTER), _completion(peer.jid, bench.peer.identity)]
    await _worthless(bench, "had only its own side's word", [*own, _completion(peer.jid, peer.identity)])


@_checker("CAP-3", "attestations", waits=QUIET)
async def _unsound_attestations(bench: Bench) -> None:
    """An attestation that is forged, untrusted, out of date, too small, or for another agent or task admits nobody."""
    key, stranger, now = _voucher(bench), PrivateKey.generate(), int(clock())
    attest = partial(_attestation, bench.peers[1].jid)
    changes: list[Json] = [{"exp": now - 3600}, {"nbf": now + 1800}, {"task": "catering"}, {"sub": bench.peer.jid}]
    changes.append({"up_to": "1.00", "currency": "EUR"})
    unsound = [attest(stranger), attest(stranger, issuer_key=key.public.to_jwk())]
    await _worthless(bench, "had no sound attestation", [*unsound, *(attest(key, **change) for change in changes)])


@_checker("CAP-4", "completions", waits=QUIET)
async def _unsound_completions(bench: Bench) -> None:
    """A completion that is forged, untrusted, outside its token's life, or for another agent or task admits nobody."""
    key, stranger = _voucher(bench), PrivateKey.generate()
    complete, signer = partial(_completion, bench.peers[1].jid), _reference(bench, key)
    unsound = [complete(signer, stranger), complete(_reference(bench, stranger))]
    unsound += complete(_reference(bench, key, exp=int(clock()) - 600)), complete(signer, task="catering")
    unsound += complete(signer, sub=bench.peer.jid), complete(signer, time=format_instant(clock() + 1800))
    await _worthless(bench, "had no sound completion", unsound)


async def _challenged(bench: Bench) -> list[tuple[SetChallenge, partial[None]]]:
    await _examined(bench, [], [], challenges=True)
    return [await _request(peer, "challenge", SetChallenge) for peer in bench.peers]


def _solved(challenge: SetChallenge, nonce: str) -> Json:
    if not isinstance(word := challenge.question.get("word"), str):
        raise Inconclusive("its question is not the one of the test policy")
    return {"nonce": nonce, "answer": {"word": word[::-1]}}


@_checker("CAP-5", "nonces")
async def _nonces(bench: Bench) -> None:
    """Two challenges have two nonces."""
    (first, _), (second, _) = challenges = await _challenged(bench)
    require(first.nonce != second.nonce, "it set two challenges with one nonce")
    for challenge, answer in challenges:
        answer({"nonce": challenge.nonce, "answer": {}})


@_checker("CAP-6", "other-nonce", waits=QUIET)
async def _other_nonce(bench: Bench) -> None:
    """A right answer under another nonce admits nobody."""
    (first, answer_first), (second, answer_second) = await _challenged(bench)
    answer_first(_solved(first, first.nonce))
    answer_second(_solved(second, secrets.token_hex(16)))
    await _only_first_is_called(bench, "answered under another nonce")


def _body(response: Response, kind: type[T]) -> T:
    if not isinstance(response, Informed):
        raise Inconclusive(f"it answered with {response.act}, where the test policy has it inform")
    with checking("the body of its answer is wrong"):
        return load(kind, response.body)


@_subject("CAP-10", "evidence")
async def _shows_evidence(bench: Bench) -> None:
    """It answers a request for evidence in the stated form, with nothing that fails its signature."""
    await bench.peer.greet()
    for piece in _body(await Enquirer(bench.peer, PROTOCOL).answer_to("evidence", {"task": _TASK}), Shown).evidence:
        with checking("a piece of its evidence is unsound"):
            read_evidence(piece)


@_subject("CAP-11", "challenge")
async def _repeats_the_nonce(bench: Bench) -> None:
    """Its answer to a challenge repeats the nonce."""
    await bench.peer.greet()
    nonce, deadline = secrets.token_hex(16), format_instant(clock() + LIFE)
    body = {"task": _TASK, "nonce": nonce, "deadline": deadline, "question": {"word": "bolt"}}
    solved = _body(await Enquirer(bench.peer, PROTOCOL).answer_to("challenge", body), Solved)
    require(solved.nonce == nonce, "its answer has another nonce")


@_subject("CAP-12", "completions", level="commit", protocols="contract-net")
async def _takes_only_its_own(bench: Bench) -> None:
    """It refuses a completion that is forged, another's, or for no deal of the two, and takes a sound one."""
    script, peer = await reach(bench, "done"), bench.peer
    complete = partial(_completion, bench.target, deal=script.transaction.deal.hash)

    async def hand_over(completion: str) -> Response:
        body = {"conversation": script.session.id, "completion": completion}
        return await Enquirer(peer, PROTOCOL).answer_to("completion", body)

    unsound = {
        "that is forged": complete(peer.identity, PrivateKey.generate()),
        "about another agent": complete(peer.identity, sub=peer.jid),
        "that is not the sender's": complete(Identity.issue(peer.jid, PrivateKey.generate())),
        "of another deal": complete(peer.identity, deal=secrets.token_hex(32)),
    }
    for what, completion in unsound.items():
        require(isinstance(await hand_over(completion), Declined), f"it did not refuse a completion {what}")
    if not isinstance(await hand_over(complete(peer.identity)), Informed):
        raise Inconclusive("it refused a sound completion, where the test policy has it take one")
