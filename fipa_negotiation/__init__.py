"""Signed, auditable negotiation between SPADE agents over XMPP.

The names in `__all__` are the public Python API, with those of the subpackages that docs/stability.md names.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fipa_negotiation.audit.certificates import verify_certificate
    from fipa_negotiation.bundles.auction import AuctionResult, solve_auction
    from fipa_negotiation.capability.challenge import Challenge
    from fipa_negotiation.commitment.deal import Deal
    from fipa_negotiation.commitment.interfaces import ComplianceRule, Participant, Transaction, Verdict
    from fipa_negotiation.commitment.ledger import Ledger
    from fipa_negotiation.directory.entry import DirectoryEntry, Service
    from fipa_negotiation.directory.search import SearchResult
    from fipa_negotiation.errors import CheckError, InputError, NegotiationError, NegotiationWarning, UnavailableError
    from fipa_negotiation.fairness.certificate import FairnessCertificate
    from fipa_negotiation.fairness.escrow import Escrow, Hold
    from fipa_negotiation.lab.analyze import Analysis, analyze
    from fipa_negotiation.lab.calibration.calibrate import Calibration, calibrate
    from fipa_negotiation.lab.sweep import sweep
    from fipa_negotiation.lab.tournament import TournamentResult, tournament
    from fipa_negotiation.ontology.values import Reason
    from fipa_negotiation.preferences.bundles import Bundle
    from fipa_negotiation.preferences.opponents import ConcessionModel, FrequencyModel, OpponentModel, Opponents
    from fipa_negotiation.preferences.strategy import (
        Accept,
        Bids,
        Bundles,
        Call,
        Mediation,
        Offer,
        Pass,
        Ranking,
        Reject,
        Turn,
        Withdraw,
    )
    from fipa_negotiation.runtime.result import Result
    from fipa_negotiation.scenario.agents import NegotiatingAgent, NegotiationBehaviour
    from fipa_negotiation.scenario.generate import generate_scenario
    from fipa_negotiation.scenario.outcome import RunResult
    from fipa_negotiation.scenario.run import run_scenario, run_scenario_async
    from fipa_negotiation.scenario.stage import Stage
    from fipa_negotiation.scenario.transports import load_agent

__all__ = [
    "Accept",
    "Analysis",
    "AuctionResult",
    "Bids",
    "Bundle",
    "Bundles",
    "Calibration",
    "Call",
    "Challenge",
    "CheckError",
    "ComplianceRule",
    "ConcessionModel",
    "Deal",
    "DirectoryEntry",
    "Escrow",
    "FairnessCertificate",
    "FrequencyModel",
    "Hold",
    "InputError",
    "Ledger",
    "Mediation",
    "NegotiatingAgent",
    "NegotiationBehaviour",
    "NegotiationError",
    "NegotiationWarning",
    "Offer",
    "OpponentModel",
    "Opponents",
    "Participant",
    "Pass",
    "Ranking",
    "Reason",
    "Reject",
    "Result",
    "RunResult",
    "SearchResult",
    "Service",
    "Stage",
    "TournamentResult",
    "Transaction",
    "Turn",
    "UnavailableError",
    "Verdict",
    "Withdraw",
    "analyze",
    "calibrate",
    "generate_scenario",
    "load_agent",
    "run_scenario",
    "run_scenario_async",
    "solve_auction",
    "sweep",
    "tournament",
    "verify_certificate",
]

# Imported on first use, since SPADE takes seconds and many programs never need it.
_HOMES = {
    "audit.certificates": ("verify_certificate",),
    "bundles.auction": ("AuctionResult", "solve_auction"),
    "capability.challenge": ("Challenge",),
    "commitment.deal": ("Deal",),
    "commitment.interfaces": ("ComplianceRule", "Participant", "Transaction", "Verdict"),
    "commitment.ledger": ("Ledger",),
    "errors": ("CheckError", "InputError", "NegotiationError", "NegotiationWarning", "UnavailableError"),
    "fairness.certificate": ("FairnessCertificate",),
    "fairness.escrow": ("Escrow", "Hold"),
    "lab.analyze": ("Analysis", "analyze"),
    "lab.calibration.calibrate": ("Calibration", "calibrate"),
    "lab.sweep": ("sweep",),
    "lab.tournament": ("TournamentResult", "tournament"),
    "directory.entry": ("DirectoryEntry", "Service"),
    "directory.search": ("SearchResult",),
    "ontology.values": ("Reason",),
    "preferences.bundles": ("Bundle",),
    "preferences.opponents": ("ConcessionModel", "FrequencyModel", "OpponentModel", "Opponents"),
    "preferences.strategy": (
        "Accept",
        "Bids",
        "Bundles",
        "Call",
        "Mediation",
        "Offer",
        "Pass",
        "Ranking",
        "Reject",
        "Turn",
        "Withdraw",
    ),
    "runtime.result": ("Result",),
    "scenario.agents": ("NegotiatingAgent", "NegotiationBehaviour"),
    "scenario.generate": ("generate_scenario",),
    "scenario.outcome": ("RunResult",),
    "scenario.run": ("run_scenario", "run_scenario_async"),
    "scenario.stage": ("Stage",),
    "scenario.transports": ("load_agent",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
