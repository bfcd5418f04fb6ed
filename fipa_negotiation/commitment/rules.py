"""Compliance rules from a file. A deal passes only if every rule that applies gives a plain `false`."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.interfaces import Verdict
from fipa_negotiation.commitment.rules_cel import EvaluationError, Expression
from fipa_negotiation.commitment.rules_operators import to_cel
from fipa_negotiation.commitment.rules_text import Caseless
from fipa_negotiation.ontology.ontology import Ontology


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    when: Expression
    result: Literal["hold", "block"]
    reason: str
    ontology: str | None

    def covers(self, ontology: Ontology) -> bool:
        return self.ontology in (None, ontology.name, ontology.reference)

    def judge(self, variables: Mapping[str, Any]) -> Verdict:
        try:
            if not self.when.test(variables):
                return Verdict("pass")
        except EvaluationError as error:
            return Verdict("hold", f"{self.name} could not be evaluated: {error}")
        return Verdict(self.result, f"{self.name}: {self.reason}")


class RuleBook:
    """Keeps no state, so threads and agents may share one."""

    def __init__(
        self, rules: Sequence[Rule], constants: Mapping[str, object], clock: Callable[[], float] = time.time
    ) -> None:
        self._rules, self._clock = tuple(rules), clock
        self._constants = {name: to_cel(value) for name, value in constants.items()}

    def check(self, deal: Deal, party: str) -> Verdict:
        rules = [rule for rule in self._rules if rule.covers(deal.ontology)]
        verdicts = dict.fromkeys(rule.judge(view) for view in self._views(deal, party) for rule in rules)
        for result in ("block", "hold"):  # A block comes first, since no reviewer could lift it.
            if reasons := [verdict.reason for verdict in verdicts if verdict.result == result]:
                return Verdict(result, "; ".join(reasons))
        return Verdict("pass")

    def _views(self, deal: Deal, party: str) -> Iterator[dict[str, Any]]:
        """The variables, once for each counterparty."""
        for jid in (jid for jid in deal.parties if jid != party):
            variables = {
                "terms": deal.terms,
                "request": deal.request,
                "value": deal.value,
                "currency": _caseless(deal.currency),
                "counterparty": {
                    "jid": Caseless(jid),
                    "domain": Caseless(jid.partition("@")[2]),
                    "signs": jid not in deal.unsigned_by,
                },
                "role": _caseless(deal.parties[party]),
                "party": Caseless(party),
                "protocol": Caseless(deal.protocol),
                "ontology": deal.ontology.name,
                "now": datetime.fromtimestamp(self._clock(), UTC),
            }
            yield self._constants | {name: to_cel(value) for name, value in variables.items()}


def _caseless(word: str | None) -> Caseless | None:
    return None if word is None else Caseless(word)
