"""Writes a run's result and certificates, from what its initiator has on record."""

from collections.abc import Mapping, Sequence
from functools import partial

from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.audit.screening import renamed
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.fairness.certificate import FairnessCertificate
from fipa_negotiation.runtime.cards import Kind, with_certificates
from fipa_negotiation.runtime.result import utility_of
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.outcome import Incident, RunDeal, RunResult
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import VERSION, Json, parse_json


def conclude(
    scenario: Scenario,
    run: RunDir,
    messages: int,
    incidents: Sequence[Incident],
    fairness: Mapping[str, FairnessCertificate],
) -> RunResult:
    names = {seat.jid: name for name, seat in run.select(None).items()}
    (initiator,) = (jid for jid, name in names.items() if name == scenario.initiator)
    modelled = scenario.models
    with Store(run.store) as store:
        (card,) = store.cards(initiator, Kind.NEGOTIATION, limit=1)
        summary = with_certificates(card.body, partial(store.thread, initiator))
        cards = {name: store.get(jid, Kind.NEGOTIATION, card.key) for jid, name in names.items() if name in modelled}
    deals, listed = [], []
    for number, certificate in enumerate((deal["certificate"] for deal in summary["deals"]), 1):
        deals.append(deal := read_certificate(certificate).deal)
        writer.update(path := run.certificates.absolute() / f"deal-{number}.json", writer.pretty(certificate))
        if judged := fairness.get(deal.hash):
            writer.update(path.with_name(f"fairness-{number}.jws"), f"{judged.jws}\n")
        report = next((summary["work"][jid] for jid in deal.parties if jid in summary["work"]), None)
        listed.append(
            RunDeal(
                parties=tuple(names[jid] for jid in deal.parties),
                terms={name: deal.terms[name] for name in scenario.ontology.terms},
                value=deal.value,
                currency=deal.currency,
                certificate=path,
                work=report and report["status"],
                fairness=judged,
            )
        )
    earlier = parse_json(read_text(run.result_file))["messages"] if run.result_file.exists() else 0
    outcome = RunResult(
        outcome=summary["status"],
        reason=_by_name(summary["reason"], names),
        deals=tuple(listed),
        utilities=_utilities(scenario, names, deals, summary["rounds"]),
        rounds=summary["rounds"],
        messages=earlier + messages,
        incidents=tuple(incidents),
        run_dir=run.path.absolute(),
        capability=tuple(renamed(verdict, partial(_by_name, names=names)) for verdict in summary.get("capability", ())),
        allocation=_named(summary.get("allocation"), names),
        usage={name: own.body["usage"] for name, own in cards.items() if own and "usage" in own.body},
    )
    writer.update(run.result_file, writer.pretty({"v": VERSION} | outcome.to_json()))
    return outcome


def _utilities(scenario: Scenario, names: Mapping[str, str], deals: Sequence[Deal], rounds: int) -> dict[str, float]:
    utilities = {}
    for jid, name in names.items():
        profile, own = scenario.cast[name].profile, tuple(deal for deal in deals if jid in deal.parties)
        preferences = profile.preferences.in_context(profile.context)
        if (utility := utility_of(own, preferences, profile.rules, rounds)) is not None:
            utilities[name] = utility
    return utilities


def _named(allocation: Json | None, names: Mapping[str, str]) -> Json | None:
    if allocation is None:
        return None
    return allocation | {"winners": [bid | {"bidder": names[bid["bidder"]]} for bid in allocation["winners"]]}


def _by_name(text: str, names: Mapping[str, str]) -> str:
    for jid in sorted(names, key=len, reverse=True):
        text = text.replace(jid, names[jid])
    return text
