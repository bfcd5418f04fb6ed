"""The work of `capability`."""

from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from fipa_negotiation.authority import files
from fipa_negotiation.authority.jids import read_jid
from fipa_negotiation.capability.evidence import Attestation, read_evidence, sign_evidence
from fipa_negotiation.capability.files import read_evidence_file
from fipa_negotiation.capability.spec import read_money
from fipa_negotiation.cli.options import read_valid_for
from fipa_negotiation.cli.output import Output
from fipa_negotiation.cli.revoking import revoke_statements
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.ontology.spec import read_currency
from fipa_negotiation.ontology.values import read_text
from fipa_negotiation.runtime import post
from fipa_negotiation.runtime.cards import Kind, negotiation_id
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.runtime.proofs.completions import draft_completion
from fipa_negotiation.scenario.capability_file import check_file
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import VERSION, digest, dump, format_instant

Limit = tuple[Decimal | None, str | None]

DECISION_STYLES = {
    "ACCEPT_AND_QUOTE": "green",
    "REQUIRE_PROOF": "yellow",
    "FALLBACK_TO_ALTERNATE": "cyan",
    "REFUSE": "red",
}
_PATIENCE = 10.0


def _option(name: str) -> Place:
    return Place(steps=(f"--{name}",))


def check(file: Path, at: str | None, output: Output) -> None:
    verdict = check_file(file, now := clock() if at is None else _read_time(at))
    chosen = f" {verdict.chosen}" if verdict.chosen else ""
    output.say((verdict.decision, f"bold {DECISION_STYLES[verdict.decision]}"), chosen)
    for one in verdict.assessments:
        output.say(f"  [{one.rule}] {one.candidate} {one.reason}.")
        if aside := one.proof.set_aside:
            output.say((f"    Set aside: {', '.join(f'{count} {why}' for why, count in aside.items())}.", "dim"))
    if verdict.escalate:
        output.say(("A person should review this.", "yellow"))
    output.result(verdict.to_json() | {"time": format_instant(now)})


def _read_time(text: str) -> float:
    try:
        time = datetime.fromisoformat(text.strip())
        if (seconds := (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()) > 0 and time.year < 9000:
            return seconds
    except ValueError:
        pass
    raise _option("at").error("bad-value", f"{brief(text)} is not a time", "Write it like 2030-01-31T09:30Z.")


def read_limit(up_to: str | None, currency: str | None) -> Limit:
    if up_to is None and currency is None:
        return None, None
    if up_to is None or currency is None:
        raise InputError("missing-option", "--up-to and --currency come together", "Give both, or neither.")
    with _option("up-to").blame():
        return read_money(up_to), read_currency(currency, _option("currency"))


def attest(
    key: Path, issuer: str, agent: str, task: str, valid_for: str, limit: Limit, out: Path, output: Output
) -> None:
    private, now = files.read_key(key), int(clock())
    expires = now + max(int(read_valid_for(valid_for)), 1)
    for name, text in ("issuer", issuer), ("task", task):
        with _option(name).blame():
            read_text(text.strip())
    attestation = Attestation(
        v=VERSION,
        iss=issuer.strip(),
        issuer_key=private.public,
        sub=read_jid(agent, _option("agent")),
        task=task.strip(),
        nbf=now,
        exp=expires,
        up_to=limit[0],
        currency=limit[1],
    )
    writer.create(out, f"{(signed := sign_evidence(attestation, private))}\n")
    until = format_instant(expires)
    output.say(
        f"Wrote {out}: {attestation.iss} attests until {until} that {attestation.sub} can do {attestation.task}."
    )
    output.say("Keep a copy, since `capability revoke` needs it.")
    output.result({"file": str(out), "hash": digest(signed), "attestation": dump(attestation)})


def complete(config: Path, name: str, outcome: str, counterparty: str | None, out: Path | None, output: Output) -> None:
    if config.is_dir():
        raise InputError("wrong-file", "this is a folder", "Name an agent's configuration.", file=str(config))
    file, name = AgentFile.read(config), name.strip()
    writer.refuse_existing(*filter(None, [out]))
    with Store(file.store) as store:
        name = name if name.isalnum() and name.isascii() and len(name) < 100 else negotiation_id(name)
        card = store.get(file.jid, Kind.NEGOTIATION, name)
        chain, key = file.mandate().chain, files.read_key(file.place.folder / file.spec.key)
        completion, signed = draft_completion(card and card.body, counterparty, outcome, chain, key, clock())
        if out:
            writer.create(out, f"{signed}\n")
        order = post.send(store, file.jid, {"order": "completion", "negotiation": name, "completion": signed})
        taken = post.await_answer(store, file.jid, order, _PATIENCE) is not None
    output.say(f"Signed that the deal with {completion.sub} is {completion.outcome}.")
    output.say("The agent has put it on record." if taken else "The agent will take it when it is next started.")
    described = {"counterparty": completion.sub, "outcome": completion.outcome, "task": completion.task}
    output.result({"negotiation": name, **described, "completion": signed, "taken": taken})


def revoke(file: Path, key: Path, revocations: Path, output: Output) -> None:
    revoke_statements(file, [(text, _revoker(text)) for text in read_evidence_file(file)], key, revocations, output)


def _revoker(text: str) -> PublicKey:
    piece = read_evidence(text)
    return piece.issuer_key if isinstance(piece, Attestation) else piece.signer.principal_key
