"""The keys of the files that people write, and the names that those files and the environment may use."""

import re
from importlib import import_module
from pathlib import Path

import fipa_negotiation
from fipa_negotiation.preferences.catalog import BARGAINERS
from fipa_negotiation.scenario.plugins import BUILT_IN
from fipa_negotiation.scenario.schemas import MODELS
from fipa_negotiation.scenario.workspace import bundled_names
from tests.surface import python, shapes

SOURCE = Path(fipa_negotiation.__file__).parent

# Those that `init` writes no schema for.
_MORE = {
    "plan": "advisor.planner.request.SessionRequest",
    "trust": "authority.files.TrustSpec",
    "kit-manifest": "conformance.manifest.Manifest",
    "payer": "payments.payer.PayerSpec",
    "collector": "payments.collector.CollectorSpec",
    "route-prices": "payments.pricing.PricesSpec",
    "settings of combinatorial": "runtime.openings.combinatorial.Settings",
    "settings of english": "runtime.openings.english.EnglishSpec",
    "settings of iterated-contract-net": "runtime.openings.iterated.IteratedSpec",
    "settings of second-score": "preferences.quality.scoring.ScoringSpec",
    "params of http": "hooks.HookSpec",
    "params of llm": "scenario.language_models.LlmParams",
    "params of price-list": "preferences.price_list_file.PriceListParams",
}


def formats():
    facts = {}
    for name, model in (MODELS | {name: _find(home) for name, home in _MORE.items()}).items():
        facts |= shapes.describe(name, model.model_json_schema())
    for name in sorted([*BARGAINERS, "best-score", "mediator"]):
        facts |= {f"params of {name}": []} | python.parameters(f"params of {name}", BUILT_IN["strategies"][name])
    return facts


def names():
    text = "".join(path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py"))
    found = [f"environment {name}" for name in re.findall(r'"(FIPA_[A-Z_]+)"', text)]
    found += [f"entry points fipa_negotiation.{group}" for group in BUILT_IN]
    found += [f"built-in {group} {name}" for group, plugins in BUILT_IN.items() for name in plugins]
    found += [f"bundled {kind} {name}" for kind in ("ontologies", "scenarios") for name in bundled_names(kind)]
    return {name: [] for name in sorted(found)}


def _find(home):
    module, _, name = home.rpartition(".")
    return getattr(import_module(f"fipa_negotiation.{module}"), name)
