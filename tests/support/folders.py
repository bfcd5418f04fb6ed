"""Standalone agents' folders, made with the commands that an operator would use."""

from pathlib import Path

import yaml

from tests.support.cli import cli


def found(jid, keys, ontologies=None, limits=None, files=None, encrypted=False):
    """Make keys, a token and a configuration for one agent, and return the configuration's path."""
    domain = jid.partition("@")[2]
    name = domain.removesuffix(".example") if domain.endswith(".example") else jid.partition("@")[0]
    (folder := Path(name).absolute()).mkdir()
    for file, data in ((files or {}) | ({"limits.yaml": limits} if limits else {})).items():
        (folder / file).write_text(yaml.safe_dump(data))
    for owner in ("principal", "approver", "agent", *["box --encryption"] * encrypted):
        cli(f"keys new {folder}/{owner}")
    options = [f"--ontology {ontology}" for ontology in ontologies or [keys["ontology"]]]
    options += [f"--limits {folder}/limits.yaml"] * bool(limits) + [f"--encryption-key {folder}/box.pub"] * encrypted
    cli(
        f"token issue --key {folder}/principal.key --principal {name} --approver-key {folder}/approver.pub"
        f" --agent {jid} --agent-key {folder}/agent.pub --out {folder}/agent.token {' '.join(options)}"
    )
    root = cli(f"trust export {folder}/principal.pub --principal {name} --domain {domain}").stdout
    (folder / "root.json").write_text(root)
    usual = {"jid": jid, "key": "agent.key", "token": "agent.token", "trust": "trust.json", "store": "journal.db"}
    usual |= {"approver": {"key": "approver.key", "store": "budget.db"}} | (
        {"encryption": "box.key"} if encrypted else {}
    )
    (folder / "agent.yaml").write_text(yaml.safe_dump(usual | keys))
    return folder / "agent.yaml"


def introduce(*configs):
    """Have each trust all."""
    for config in configs:
        for other in configs:
            cli(f"trust add {other.parent}/root.json --to {config.parent}/trust.json")
