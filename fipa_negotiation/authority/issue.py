"""Issues and delegates tokens."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fipa_negotiation.authority.limits import Bound, Budget
from fipa_negotiation.authority.token import Chain, Charge, Claims, Mandate, Opening
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.box import EncryptionKey
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.wire import VERSION, dump


@dataclass(frozen=True, kw_only=True)
class Grant:
    """What to put in a token. `terms=None` means every term, or the parent's when delegating."""

    agent: str
    key: PublicKey
    ontologies: tuple[str, ...]
    not_before: int
    expires: int
    terms: tuple[str, ...] | None = None
    sealed: Mapping[str, Bound] = field(default_factory=dict)
    public: Mapping[str, Bound] = field(default_factory=dict)
    budget: Budget | None = None
    conversation: str | None = None
    encryption_key: EncryptionKey | None = None
    widens: tuple[str, ...] | None = None
    charge: Charge | None = None


def issue(principal: str, key: PrivateKey, approver: PublicKey, grant: Grant) -> Mandate:
    claims, opening = draft(principal, grant)
    token = sign(Typ.TOKEN, dump(replace(claims, principal_key=key.public, approver_key=approver)), key)
    return Mandate(Chain.parse([token]), (opening,))


def delegate(parent: Mandate, key: PrivateKey, grant: Grant) -> Mandate:
    holder = parent.chain.links[-1]
    if key.public != holder.key:
        raise CheckError("wrong-key", "this key does not hold the parent token", f"Use the key of {holder.sub}.")
    if parent.charge:
        raise CheckError(
            "widened-token", "a reviewer's approval cannot be delegated", "Delegate the agent's own token."
        )
    _check_narrows(parent, grant)
    claims, opening = draft(holder.sub, grant)
    claims = replace(
        claims,
        parent=parent.chain.id,
        terms=holder.terms if grant.terms is None else grant.terms,
        conversation=grant.conversation or holder.conversation,
    )
    tokens = [*parent.chain.tokens, sign(Typ.TOKEN, dump(claims), key)]
    return Mandate(Chain.parse(tokens), (*parent.openings, opening))


def draft(issuer: str, grant: Grant) -> tuple[Claims, Opening]:
    # Every token seals something, so that none shows whether it has bounds or a budget at all.
    opening = Opening(secrets.token_hex(16), dict(grant.sealed), grant.budget, grant.charge)
    claims = Claims(
        v=VERSION,
        iss=issuer,
        sub=grant.agent,
        key=grant.key,
        nbf=grant.not_before,
        exp=grant.expires,
        ontologies=grant.ontologies,
        terms=grant.terms,
        bounds=dict(grant.public),
        sealed=opening.digest,
        conversation=grant.conversation,
        encryption_key=grant.encryption_key,
        widens=grant.widens,
    )
    return claims, opening


def _check_narrows(parent: Mandate, grant: Grant) -> None:
    """Catch what others cannot see. A wider sealed limit would be void: the approver checks every link."""
    fix = "A delegated token can only narrow."
    for name, bound in {**grant.sealed, **grant.public}.items():
        if any(name in bounds and bound.widens(bounds[name]) for bounds in parent.bounds):
            raise CheckError("widened-token", f"the bound on {name} goes beyond the parent's", fix)
    for _, above in parent.budgets:
        own = grant.budget
        if own and (own.currency != above.currency or (own.period == above.period and own.amount > above.amount)):
            raise CheckError("widened-token", "the budget goes beyond the parent's", fix)
