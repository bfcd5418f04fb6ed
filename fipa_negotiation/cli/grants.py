"""Reads what `token issue` and `token delegate` are given, and shows tokens."""

import re
import time
from pathlib import Path

from fipa_negotiation.audit.narrate import show_terms
from fipa_negotiation.authority import files
from fipa_negotiation.authority.issue import Grant
from fipa_negotiation.authority.jids import read_jid
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.authority.spec import apply_spec
from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.cli.options import read_valid_for
from fipa_negotiation.cli.output import Output
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.scenario.limits_file import LimitsFileSpec
from fipa_negotiation.scenario.profile import find_ontology
from fipa_negotiation.wire import JID_PATTERN, dump, format_instant


def read_grant(
    agent: str,
    agent_key: Path,
    ontologies: list[str],
    limits: Path | None,
    valid_for: str | None,
    conversation: str | None,
    encryption_key: Path | None,
    parent: Chain | None = None,
) -> Grant:
    loaded = [find_ontology(name, Place(steps=("--ontology",))) for name in ontologies if name != "none"]
    if limits and not loaded:
        raise InputError("bad-value", "a token for no ontology has nothing to limit", "Leave it out.", field="--limits")
    now = max(int(time.time()), parent.links[-1].nbf if parent else 0)
    expires = parent.links[-1].exp if parent and valid_for is None else now + max(int(read_valid_for(valid_for)), 1)
    if conversation is not None and not re.fullmatch(f"{JID_PATTERN}/[0-9a-f]{{32}}", conversation):
        fix = "Copy it from `audit show --json`: a JID, a slash and 32 hex digits."
        raise InputError("bad-value", f"{brief(conversation)} is not a conversation", fix, field="--conversation")
    grant = Grant(
        agent=read_jid(agent, Place(steps=("--agent",))),
        key=files.read_public_key(agent_key),
        ontologies=tuple(dict.fromkeys(ontology.name for ontology in loaded)),
        not_before=now,
        expires=expires,
        conversation=conversation,
        encryption_key=files.read_encryption_key(encryption_key) if encryption_key else None,
    )
    if limits is None:
        return grant
    data, place = read_document(limits)
    return apply_spec(grant, LimitsFileSpec.parse(data, place), loaded, place)


def save(mandate: Mandate, out: Path, renew: bool, output: Output) -> None:
    if out.exists() and not renew:
        raise InputError("exists", "this file exists already", "Add --renew to replace it.", file=str(out))
    (files.renew_mandate if out.exists() else files.write_mandate)(out, mandate)
    output.say(f"Wrote {out}, which anyone may see, and {files.opening_path(out)}, which is secret.")
    if mandate.chain.key in (mandate.chain.approver_key, mandate.chain.principal_key):
        output.say(("The agent holds its approver's or its principal's key, so neither can restrain it.", "yellow"))
    show(mandate.chain, None, output)


def show(chain: Chain, mandate: Mandate | None, output: Output) -> None:
    output.say(f"Principal: {chain.principal}, key {chain.principal_key.fingerprint}")
    output.say(f"Approver:  key {chain.approver_key.fingerprint}")
    links = []
    for depth, (token, link) in enumerate(zip(chain.ids, chain.links, strict=True)):
        opening = mandate.openings[depth] if mandate else None
        rows = {
            "agent": f"{link.sub}, key {link.key.fingerprint}",
            "valid": f"{format_instant(link.nbf)} to {format_instant(link.exp)}",
            "ontologies": ", ".join(link.ontologies),
            "may move": "every term" if link.terms is None else ", ".join(link.terms) or "no term",
            "encrypt to": link.encryption_key.fingerprint if link.encryption_key else None,
            "only in": link.conversation,
            "public": _show_bounds(link.bounds),
            "sealed": _show_bounds(opening.bounds) if opening else f"hash {link.sealed}",
            "budget": show_terms(dump(opening.budget)) if opening and opening.budget else None,
        }
        output.say(f"Token {token}, from {link.iss}")
        for label, text in rows.items():
            if text:
                output.say(f"  {label:<11}{text}")
        links.append({"hash": token, "claims": dump(link), "opening": dump(opening) if opening else None})
    output.result({"principal": chain.principal, "agent": chain.agent, "links": links})


def _show_bounds(bounds: dict[str, Bound]) -> str:
    return "; ".join(f"{name}: {show_terms(dump(bound))}" for name, bound in bounds.items())
