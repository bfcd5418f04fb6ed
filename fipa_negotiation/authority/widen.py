"""A reviewer's approval: a token from the principal, for one conversation, that allows a little more.

It allows what was reviewed and nothing else, and spends from the budgets of the token that it widens.
"""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from fipa_negotiation.authority.issue import Grant, issue
from fipa_negotiation.authority.limits import Limits, spell_bounds
from fipa_negotiation.authority.token import Charge, Mandate
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.signing.keys import PrivateKey


def widen(
    base: Mandate,
    key: PrivateKey,
    conversation: str,
    ontology: Ontology,
    allow: Iterable[Terms],
    overdraft: Decimal | None,
    now: float,
) -> Mandate:
    """`allow` holds values to admit. `overdraft` is a deal value that may be approved whatever is left to spend."""
    chain, leaf = base.chain, base.chain.links[-1]
    if key.public != chain.principal_key:
        cause = f"this is not the key of {chain.principal}"
        raise CheckError("wrong-key", cause, f"Use the principal's key, {chain.principal_key.fingerprint}.")
    chain.check_time(now)
    chain.check_covers(ontology, conversation)
    scope = None if leaf.terms is None else [name for name in leaf.terms if name in ontology.terms]
    public = dict(chain.public_limits(ontology).bounds)
    sealed = dict(Limits.of(ontology, None, (opening.bounds for opening in base.openings)).bounds)
    for name, value in (pair for terms in allow for pair in terms.items()):
        term = ontology.terms[name]
        if scope is not None and name not in scope:
            scope.append(name)
            sealed[name] = _only(term, value if term.default is None else term.default)
        for ranges in public, sealed:
            if name in ranges:
                ranges[name] = _admitting(ranges[name], value)
    earlier = base.charge or Charge(dict(base.budgets))
    grant = Grant(
        agent=chain.agent,
        key=chain.key,
        encryption_key=chain.encryption_key,
        ontologies=(ontology.name,),
        not_before=int(now),
        expires=leaf.exp,
        terms=None if scope is None else tuple(scope),
        sealed=spell_bounds(sealed),
        public=spell_bounds(public),
        conversation=conversation,
        widens=chain.links[0].widens or chain.ids,
        charge=earlier if overdraft is None else replace(earlier, overdraft=overdraft),
    )
    return issue(chain.principal, key, chain.approver_key, grant)


def _only(term: Term, value: Value) -> Range:
    if isinstance(value, tuple):
        return Range(members=frozenset(value))
    return Range(value, value) if term.ordered else Range(values=(value,))


def _admitting(allowed: Range, value: Any) -> Range:
    return Range(
        None if allowed.min is None else min(allowed.min, value),
        None if allowed.max is None else max(allowed.max, value),
        None if allowed.values is None else tuple(dict.fromkeys((*allowed.values, value))),
        None if allowed.members is None else allowed.members.union(value),
    )
