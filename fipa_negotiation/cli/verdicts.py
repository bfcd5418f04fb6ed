"""The work of `audit verify`: it says what was checked and who vouches for it, never a bare "OK"."""

from pathlib import Path

from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.audit.chain import about
from fipa_negotiation.audit.export import verify_export
from fipa_negotiation.audit.narrate import show_terms, show_unsigned
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.audit.verify import Findings, Verifier
from fipa_negotiation.authority.files import read_chain, read_trust
from fipa_negotiation.authority.trust import Root, Trust
from fipa_negotiation.cli.output import Output
from fipa_negotiation.cli.records import journals_at, kind_of, read_agent
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import Json, format_instant, parse_json


def verify(source: Path, trust_file: Path | None, revocations: list[Path], output: Output) -> None:
    kind, own_roots = kind_of(source), False
    if trust_file is None and kind == "run" and RunDir(source).trust_file.exists():
        trust_file, own_roots = RunDir(source).trust_file, True
    if revocations and trust_file is None:
        raise InputError("missing-option", "revocation lists mean nothing without roots", "Add --trust.")
    trust = read_trust(trust_file, revocations) if trust_file else None
    if kind == "agent" and trust is None:
        trust, trust_file = _trust_of_agent(source)
    if kind == "certificate":
        principals, details = _certificate(source, trust, output)
    else:
        records = _records(kind, source, trust)
        principals = {key: name for findings in records for key, name in findings.principals.items()}
        details = {"records": [_report(findings, output) for findings in records]}
    if trust is None:
        output.say(
            ("These keys are untrusted: ", "bold yellow"), "no roots were given, so anyone could have made them."
        )
    else:
        output.say(f"Principals, trusted by {trust_file}", " (the run's own roots):" if own_roots else ":")
    for fingerprint, name in principals.items():
        output.say(f"  {fingerprint}  {name}")
    if trust is None:
        output.say("Compare the fingerprints with their owners, or pass --trust FILE.")
    output.result({"valid": True, "kind": kind, "trusted": trust is not None, "principals": principals} | details)


def _trust_of_agent(source: Path) -> tuple[Trust, Path]:
    """Its partners' roots, and its own principal's, which it has no need to list."""
    file = read_agent(source)
    trust, chain = read_trust(file.place.folder / file.spec.trust), read_chain(file.place.folder / file.spec.token)
    domains = tuple(link.sub.partition("@")[2] for link in chain.links)
    trust.roots.setdefault(chain.principal_key, Root(chain.principal, chain.principal_key, domains))
    return trust, source.parent / file.spec.trust


def _records(kind: str, source: Path, trust: Trust | None) -> list[Findings]:
    if kind == "run":
        return RunDir(source).verify(trust)
    if kind == "export":
        return [verify_export(source, trust)]
    location, jids = journals_at(source, None)
    with Store(location) as store:
        return [Verifier(trust).read(store.rows(jid), with_private=True) for jid in jids.values()]


def _report(findings: Findings, output: Output) -> Json:
    counts = {"entries": findings.entries, "signed messages": findings.messages, "certificates": findings.certificates}
    checked = ", ".join(f"{what} {count}" for what, count in counts.items())
    output.say((findings.name, "bold"), f" ({findings.party}): the chain and every signature hold; {checked}.")
    if findings.plain_messages:
        cause = f"{findings.plain_messages} plain FIPA messages. Nothing proves who sent them, or that they were sent."
        output.say(("  Unauthenticated: ", "bold yellow"), cause)
    for peer, count in findings.unsigned_deals.items():
        output.say((f"  Deals {show_unsigned([peer])}: {count}. ", "bold yellow"), "Only this side's approval holds.")
    if findings.awards:
        output.say(f"  Awards recomputed from the bids: {findings.awards}.")
    if findings.unconfirmed_awards:
        cause = "They are feasible, but the search ran out of time before it confirmed their gap or VCG payments."
        output.say((f"  Awards NOT confirmed: {findings.unconfirmed_awards}. ", "bold yellow"), cause)
    if findings.overrides:
        output.say((f"  Transactions that its principal settled by an override: {findings.overrides}.", "yellow"))
    for peer, entry in findings.anchors.items():
        output.say(f"  {peer} anchors their messages through entry {entry}, by its signed vote.")
    rest = "The rest" if findings.anchors else "No counterparty has voted, so none anchors it. All of it"
    signed = (
        f"signed through entry {findings.signed_through}" if findings.signed_through else "has signed no checkpoint"
    )
    output.say(f"  {rest} is vouched for only by {findings.name}, who {signed}.")
    if findings.signed_through < findings.entries:
        output.say(("  Later entries are unsigned: the agent is running, it crashed, or the tail was cut.", "yellow"))
    return vars(findings) | {"anchored_through": findings.anchored_through}


def _certificate(source: Path, trust: Trust | None, output: Output) -> tuple[dict[str, str], Json]:
    text = read_text(source)
    with about(str(source)):
        certificate = read_certificate(parse_json(text))
        votes, deal = certificate.check(trust), certificate.deal
    output.say(f"Deal {deal.hash} is committed: every vote, approval and the decision hold.")
    output.say(f"  {deal.ontology.reference}: {show_terms(spell_terms(deal.terms))}")
    for jid, (_, approval) in votes.items():
        who = f"{jid} ({deal.parties[jid]})" if deal.parties[jid] else jid
        output.say(f"  {who} for {certificate.chains[jid].principal}, approved at {format_instant(approval.time)}")
    principals = {chain.principal_key.fingerprint: chain.principal for chain in certificate.chains.values()}
    return principals, {"deal": deal.describe() | {"hash": deal.hash}}
