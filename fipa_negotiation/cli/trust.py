"""`trust`."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.options import check_principal
from fipa_negotiation.cli.output import JsonFlag, command, group

app = group("Exchange trust roots.")


@app.command()
def export(
    key: Annotated[Path, typer.Argument(help="The principal's .pub or .key file.")],
    principal: Annotated[str, typer.Option(help="The principal's name, as in its tokens.")],
    domain: Annotated[list[str], typer.Option(help="A JID domain of its agents. Repeat it for more.")],
) -> None:
    """Print a principal's trust root, to hand to a counterparty or an auditor."""
    with command(as_json=True) as output:
        from fipa_negotiation.authority.files import describe_trust, read_domains, read_public_key
        from fipa_negotiation.authority.trust import Root
        from fipa_negotiation.documents.place import Place

        check_principal(principal)
        root = Root(principal, read_public_key(key), read_domains(domain, Place(steps=("--domain",))))
        output.say(f"Tell them this fingerprint by another channel: {root.key.fingerprint}")
        output.result(describe_trust([root]))


@app.command()
def add(
    roots: Annotated[Path, typer.Argument(help="What `trust export` printed.")],
    to: Annotated[Path, typer.Option(help="The trust file to make or extend.")] = Path("trust.json"),
    as_json: JsonFlag = False,
) -> None:
    """Trust a principal. Check the fingerprint with its owner first."""
    with command(as_json) as output:
        from fipa_negotiation.authority.files import describe_trust, read_trust
        from fipa_negotiation.documents import writer

        added = read_trust(roots).roots
        held = read_trust(to).roots if to.exists() else {}
        writer.update(to, writer.pretty(describe_trust((held | added).values())))
        rows = [
            {"principal": r.principal, "fingerprint": r.key.fingerprint, "domains": r.domains} for r in added.values()
        ]
        for root in added.values():
            output.say(f"{to} now trusts {root.principal} ({root.key.fingerprint}) for {', '.join(root.domains)}.")
        output.result({"added": rows})
