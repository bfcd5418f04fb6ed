"""Reads a standalone agent's configuration."""

import time
from dataclasses import replace
from pathlib import Path

from fipa_negotiation.authority import files
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.runtime.config import AgentConfig, Login
from fipa_negotiation.runtime.request import read_jid
from fipa_negotiation.scenario.profile import build_profile, find_ontology, read_password
from fipa_negotiation.scenario.spec import AgentSpec


def load_config(path: str | Path, *, login: bool) -> AgentConfig:
    """Without `login`, the password is not looked for."""
    data, place = read_document(Path(path))
    spec, folder = AgentSpec.parse(data, place), place.folder
    jid = read_jid(spec.jid, place.at("jid"))
    ontology = find_ontology(spec.ontology, place.at("ontology"))
    draft = build_profile(spec.name or jid, spec, spec, spec.deadline, ontology, place)
    revocations = [folder / name for name in spec.revocations]
    config = AgentConfig(
        profile=replace(draft.in_folder((folder / spec.store).parent), seed=spec.seed),
        key=files.read_key(folder / spec.key),
        mandate=files.read_mandate(folder / spec.token),
        approver_key=files.read_key(folder / spec.approver.key),
        trust=files.read_trust(folder / spec.trust, revocations),
        revocations=revocations,
        store=folder / spec.store,
        books=folder / spec.approver.store,
    )
    _check_token_fits(config, jid, place)
    if not login:
        return config
    server = spec.server
    ca_file = folder / server.ca_file if server.ca_file else None
    password = read_password(spec, place)
    return replace(
        config,
        login=Login(password=password, host=server.host, port=server.port, ca_file=ca_file, register=server.register_),
    )


def _check_token_fits(config: AgentConfig, jid: str, place: Place) -> None:
    chain, ontology = config.mandate.chain, config.profile.ontology
    if chain.agent != jid:
        raise place.at("jid").error("wrong-agent", f"the token is for {chain.agent}", "Issue one for this JID.")
    for where, key, named in (
        (place.at("key"), config.key, chain.key),
        (place.at("approver", "key"), config.approver_key, chain.approver_key),
    ):
        if key.public != named:
            raise where.error("wrong-key", "the token names another key", f"Use the key {named.fingerprint}.")
    if config.store.resolve() == config.books.resolve():
        raise place.at("approver", "store").error("bad-value", "this is the journal's file", "Name another file.")
    with place.at("token").blame():
        config.trust.check_in_force(chain, time.time())
        chain.check_covers(ontology, chain.links[-1].conversation or "")
        config.mandate.limits(ontology)
