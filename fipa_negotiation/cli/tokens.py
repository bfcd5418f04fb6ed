"""`token`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fipa_negotiation.cli.options import Revocations, check_principal
from fipa_negotiation.cli.output import JsonFlag, command, group

if TYPE_CHECKING:
    from fipa_negotiation.authority.token import Mandate

app = group("Issue and check authority tokens.")

TokenFile = Annotated[Path, typer.Argument(help="A .token file.")]
Agent = Annotated[str, typer.Option(help="The JID of the agent that it is for.")]
AgentKey = Annotated[Path, typer.Option(help="That agent's .pub file.")]
Ontologies = Annotated[
    list[str], typer.Option("--ontology", help="A bundled name, a path, or none for a directory. Repeat it for more.")
]
Limits = Annotated[Path | None, typer.Option(help="A file with `authority` and `budget`, as in a scenario.")]
Conversation = Annotated[str | None, typer.Option(help="Limit it to this one conversation.")]
EncryptionKey = Annotated[Path | None, typer.Option(help="The .pub file that others are to encrypt to.")]
Renew = Annotated[bool, typer.Option("--renew", help="Replace the same agent's token at --out.")]
Out = Annotated[Path, typer.Option(help="The token file. Its secret .opening goes beside it.")]
Opening = Annotated[Path | None, typer.Option(help="Its .opening file, to check and show what is sealed.")]


@app.command()
def issue(
    key: Annotated[Path, typer.Option(help="The principal's .key file.")],
    principal: Annotated[str, typer.Option(help="The principal's name.")],
    approver_key: Annotated[Path, typer.Option(help="The approver's .pub file.")],
    agent: Agent,
    agent_key: AgentKey,
    ontologies: Ontologies,
    out: Out,
    limits: Limits = None,
    valid_for: Annotated[str, typer.Option(help="Seconds, or a number with m, h or d.")] = "90d",
    conversation: Conversation = None,
    encryption_key: EncryptionKey = None,
    renew: Renew = False,
    as_json: JsonFlag = False,
) -> None:
    """As a principal, give an agent authority."""
    with command(as_json) as output:
        from fipa_negotiation.authority import files
        from fipa_negotiation.authority.issue import issue
        from fipa_negotiation.cli import grants
        from fipa_negotiation.documents.place import Place

        check_principal(principal)
        grant = grants.read_grant(agent, agent_key, ontologies, limits, valid_for, conversation, encryption_key)
        with Place().blame():
            mandate = issue(principal, files.read_key(key), files.read_public_key(approver_key), grant)
        grants.save(mandate, out, renew, output)


@app.command()
def delegate(
    parent: Annotated[Path, typer.Argument(help="The .token file to delegate from, with its .opening beside it.")],
    key: Annotated[Path, typer.Option(help="The .key file of the parent's holder.")],
    agent: Agent,
    agent_key: AgentKey,
    ontologies: Ontologies,
    out: Out,
    limits: Limits = None,
    valid_for: Annotated[str | None, typer.Option(help="By default, as long as the parent.")] = None,
    conversation: Conversation = None,
    encryption_key: EncryptionKey = None,
    renew: Renew = False,
    as_json: JsonFlag = False,
) -> None:
    """As a token's holder, pass on the same authority or less."""
    with command(as_json) as output:
        from fipa_negotiation.authority import files
        from fipa_negotiation.authority.issue import delegate
        from fipa_negotiation.cli import grants
        from fipa_negotiation.documents.place import Place

        above = files.read_mandate(parent)
        with Place(parent).blame():
            above.chain.check_time(time.time())
            grant = grants.read_grant(
                agent, agent_key, ontologies, limits, valid_for, conversation, encryption_key, above.chain
            )
            mandate = delegate(above, files.read_key(key), grant)
        grants.save(mandate, out, renew, output)


@app.command()
def inspect(token: TokenFile, opening: Opening = None, as_json: JsonFlag = False) -> None:
    """Show what a token says, without asking whether to trust it."""
    with command(as_json) as output:
        from fipa_negotiation.authority import files
        from fipa_negotiation.cli import grants

        mandate: Mandate | None = files.read_mandate(token, opening) if opening else None
        grants.show(files.read_chain(token), mandate, output)


@app.command()
def verify(
    token: TokenFile,
    trust: Annotated[Path, typer.Option(help="The trust roots.")] = Path("trust.json"),
    revocations: Revocations = None,
    opening: Opening = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a token's signatures, root, validity and revocation. Exit code 1 if it fails."""
    with command(as_json) as output:
        from fipa_negotiation.authority import files
        from fipa_negotiation.authority.token import Chain, Mandate
        from fipa_negotiation.wire import format_instant

        tokens, roots = files.read_tokens(token), files.read_trust(trust, revocations or ())
        roots.check(chain := Chain.parse(tokens), time.time())
        if opening:
            Mandate(chain, files.read_openings(opening))
        expires = format_instant(chain.links[-1].exp)
        output.say(f"Valid: {chain.principal} vouches for {chain.agent} until {expires}.")
        if not revocations:
            output.say("No revocation list was given, so none was checked.")
        output.result({"valid": True, "principal": chain.principal, "agent": chain.agent, "expires": expires})


@app.command()
def revoke(
    token: TokenFile,
    key: Annotated[Path, typer.Option(help="The principal's .key file.")],
    revocations: Annotated[Path, typer.Option(help="The principal's revocation list, to make or extend.")],
    as_json: JsonFlag = False,
) -> None:
    """Revoke a token, and with it every token that was delegated from it."""
    with command(as_json) as output:
        from fipa_negotiation.authority import files, trust
        from fipa_negotiation.documents import writer
        from fipa_negotiation.documents.place import Place

        chain = files.read_chain(token)
        previous = files.read_revocations(revocations)[1] if revocations.exists() else None
        with Place(key).blame():
            signed = trust.revoke(chain, files.read_key(key), previous, time.time() // 0.001 / 1000)
        writer.update(revocations, f"{signed}\n")
        number = trust.Revocations.parse(signed).number
        output.say(f"Revoked the token of {chain.agent}. {revocations} is now list {number}; your agents pass it on.")
        output.result({"revoked": chain.id, "number": number, "revocations": str(revocations)})
