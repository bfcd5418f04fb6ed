"""A sweep's tables. Each starts with one column for every path that was set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import Any, cast

from fipa_negotiation.display.dataset import Dataset, Row
from fipa_negotiation.documents.reader import typed
from fipa_negotiation.lab.fingerprint import fingerprint
from fipa_negotiation.lab.match import Record, strategy_of
from fipa_negotiation.lab.notation import label
from fipa_negotiation.lab.scoring import KINDS, Yardstick, is_bargain
from fipa_negotiation.lab.summaries import estimates, grouped
from fipa_negotiation.lab.variants import Variant
from fipa_negotiation.ontology.values import Terms, word
from fipa_negotiation.scenario.model import Scenario

MEASURES = ("utility", "advantage", "rounds", "welfare", "pareto_distance", "nash_distance", "value")
_KINDS = {int: "Int64", bool: "boolean", str: "string"}


@dataclass(frozen=True)
class Run:
    number: int
    variant: int
    seed: int
    record: Record


class Tabulator:
    def __init__(self, variants: Sequence[Variant], runs: Sequence[Run]) -> None:
        self._scenarios, self._runs = [variant.scenario for variant in variants], runs
        self.paths = list(variants[0].values)
        columns = [as_cells([variant.values[path] for variant in variants]) for path in self.paths]
        self._settings = [
            {path: cells[i] for path, cells in zip(self.paths, columns, strict=True)} for i in range(len(variants))
        ]
        known: dict[str, Yardstick] = {}
        self._yardsticks = []
        for scenario in self._scenarios:
            if (stakes := _stakes(scenario)) not in known:
                known[stakes] = Yardstick(scenario)
            self._yardsticks.append(known[stakes])
        self._terms = [*dict.fromkeys(f"terms.{name}" for one in self._scenarios for name in one.ontology.terms)]

    def runs(self) -> Dataset:
        """One row for each run and party."""
        return self._typed(list(self._run_rows()), KINDS)

    def _run_rows(self) -> Iterator[Row]:
        strategies = [{name: strategy_of(one, name) for name in one.parties} for one in self._scenarios]
        for run in self._runs:
            ontology = self._scenarios[run.variant].ontology
            deals = [(parties, ontology.decode(terms)) for parties, terms in run.record["deals"]]
            for scores in self._yardsticks[run.variant].rows(run.record):
                own = [terms for parties, terms in deals if scores["party"] in parties]
                values = [value for terms in own if (value := ontology.value(terms)) is not None]
                yield {
                    **self._head(run),
                    "party": scores["party"],
                    "strategy": strategies[run.variant][scores["party"]],
                    **scores,
                    "value": sum(values, Decimal(0)) if values else None,
                    **_columns(own[0] if len(own) == 1 else {}),
                }

    def offers(self) -> Dataset:
        """One row for each proposal, counter, acceptance and rejection."""
        rows = []
        for run in self._runs:
            ontology, sides = self._scenarios[run.variant].ontology, self._yardsticks[run.variant].preferences
            for step, (round_, sender, act, spelt) in enumerate(run.record["offers"] or ()):
                terms = ontology.decode(spelt) if spelt else {}
                worth = {f"utility.{name}": side.utility(terms) for name, side in sides.items() if terms}
                move = {"step": step, "round": round_, "sender": sender, "act": act}
                rows.append(self._head(run) | move | worth | _columns(terms))
        if not rows:
            return Dataset([], last=["run", *self.paths, "seed", "step", "round", "sender", "act", *self._terms])
        return self._typed(rows, {})

    def summary(self, runs: Dataset) -> Dataset:
        """One row for each setting and party. Seeds are independent, so the intervals are over runs."""
        variants, rows = {run.number: run.variant for run in self._runs}, []
        for variant, own in groupby(runs.rows, lambda row: variants[row["run"]]):
            for party, group in grouped(own, "party").items():
                counts = {"runs": len(group), "forfeits": sum(row["forfeit"] is not None for row in group)}
                rows.append(self._settings[variant] | {"party": party} | counts | estimates(group, MEASURES))
        return Dataset(rows)

    def _head(self, run: Run) -> Row:
        return {"run": run.number, **self._settings[run.variant], "seed": run.seed}

    def _typed(self, rows: list[Row], known: Mapping[str, str]) -> Dataset:
        """A term keeps its own type, so that money stays exact. One whose type was swept becomes text."""
        kinds = dict(known)
        for name in self._terms:
            types = {type(row[name]) for row in rows if row.get(name) is not None}
            kinds[name] = "string" if len(types) > 1 else _KINDS.get(next(iter(types), object), "object")
        return Dataset(rows, kinds, self._terms)


def as_cells(values: list[Any]) -> list[Any]:
    """Numbers of one type if all are numbers, truth values if all are, and otherwise each as it would be written."""
    read = [typed(value) for value in values]
    kinds = {type(value) for value in read}
    if kinds <= {int, float} and all(abs(value) < 2**53 for value in read):
        return [*map(float, read)] if float in kinds else read
    return read if kinds == {bool} else [label(value) for value in values]


def _columns(terms: Terms) -> dict[str, object]:
    return {f"terms.{name}": word(value) if isinstance(value, tuple) else value for name, value in terms.items()}


def _stakes(scenario: Scenario) -> str:
    """Variants that differ only in how they are played share one frontier, which can take long to find."""
    data = cast(Mapping[str, Any], scenario.data)
    parties = [{key: value for key, value in party.items() if key != "strategy"} for party in data["parties"]]
    shared = data.get("context"), dict(scenario.request), scenario.initiator, scenario.ontology.digest
    return fingerprint(parties, shared, is_bargain(scenario))
