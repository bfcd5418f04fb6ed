"""`negotiate` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.options import Config, Properties, read_pairs
from fipa_negotiation.cli.output import JsonFlag, command
from fipa_negotiation.errors import CheckError, InputError


def negotiate(
    config: Config,
    counterparties: Annotated[list[str] | None, typer.Argument(help="Their JIDs.")] = None,
    service: Annotated[str | None, typer.Option(help="In place of JIDs: all whom the directory lists with it.")] = None,
    properties: Properties = None,
    protocol: Annotated[str, typer.Option(help="Such as contract-net, vickrey or english.")] = "alternating-offers",
    request: Annotated[list[str] | None, typer.Option(help="TERM=VALUE, a term that is fixed. Repeat it.")] = None,
    reserve: Annotated[
        str | None, typer.Option(help="The worst price that a call takes: the highest, if it buys.")
    ] = None,
    setting: Annotated[
        list[str] | None, typer.Option(help="KEY=VALUE, one of the protocol's settings, in YAML. Repeat it.")
    ] = None,
    settings: Annotated[Path | None, typer.Option(help="A YAML or JSON file of the protocol's settings.")] = None,
    alternate: Annotated[
        list[str] | None, typer.Option(help="A JID to call if a bidder is refused. Repeat it.")
    ] = None,
    mediator: Annotated[str | None, typer.Option(help="The JID of a meeting's mediator.")] = None,
    context: Annotated[str | None, typer.Option(help="Which of the agent's other weights to use.")] = None,
    ontology: Annotated[str | None, typer.Option(help="Which of the agent's ontologies to use.")] = None,
    role: Annotated[str | None, typer.Option(help="buyer or seller, if the agent is both.")] = None,
    reference: Annotated[str | None, typer.Option(help="Your own name for it, such as an order number.")] = None,
    idempotency_key: Annotated[
        str | None, typer.Option(help="Repeating the command with it opens nothing new.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="With --no-wait, return once a running agent has opened it.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """Have an agent negotiate. If it is not running, it is started for as long as that takes."""
    with command(as_json) as output:
        from fipa_negotiation.cli import negotiating
        from fipa_negotiation.cli.settings import read_settings
        from fipa_negotiation.runtime.profiles import Instruction

        wanted = read_pairs(properties or [], "--property", "region=eu")
        if service is None and (wanted or not counterparties):
            fix = "Give --service." if wanted else "Give their JIDs, or --service."
            raise InputError("missing-key", "no service is named" if wanted else "nobody is named", fix)
        instruction = Instruction(
            counterparties=counterparties or (),
            service={"name": service, "properties": wanted} if wanted else service,
            protocol=protocol,
            request=read_pairs(request or [], "--request"),
            reserve=reserve,
            settings=read_settings(settings, setting or []),
            alternates=alternate or [],
            mediator=mediator,
            context=context,
            ontology=ontology,
            role=role,
            reference=reference,
        )
        negotiating.negotiate(config, instruction, idempotency_key, wait, output)


def doctor(
    config: Config,
    peer: Annotated[list[str] | None, typer.Option(help="A counterparty's JID. Repeat it for more.")] = None,
    timeout: Annotated[float, typer.Option(min=0.1, max=600, help="Seconds to wait for each peer.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Check an agent's set-up, and whether it can reach a partner. Exit code 1 if a check fails."""
    with command(as_json) as output:
        from fipa_negotiation.runtime.blocking import run_blocking
        from fipa_negotiation.scenario.doctor import Finding, examine

        styles = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}

        def tell(finding: Finding) -> None:
            about = f"{finding.peer}: " if finding.peer else ""
            output.say((f"{finding.result:<8}", styles[finding.result]), f"{finding.check:<11}{about}{finding.detail}")
            if finding.fix:
                output.say(f"{'':<19}", (finding.fix, "bold"))

        findings = run_blocking(examine(config, peer or [], timeout, tell))
        healthy = all(finding.result != "failed" for finding in findings)
        output.result({"ok": healthy, "checks": [vars(finding) for finding in findings]})
        if not healthy:
            raise typer.Exit(CheckError.exit_code)
