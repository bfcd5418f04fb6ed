"""`referee certify|verify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fipa_negotiation.cli.options import Config, Revocations
from fipa_negotiation.cli.output import JsonFlag, Output, command, group
from fipa_negotiation.errors import CheckError

app = group("Get a referee's verdicts on a deal, and check them. A referee itself is started with `agent`.")

DealFile = Annotated[Path, typer.Argument(help="The deal's certificate.")]
FairnessFile = Annotated[Path, typer.Argument(help="Its fairness certificate.")]
Referee = Annotated[str, typer.Option(help="The referee's JID.")]
TrustFile = Annotated[Path, typer.Option(help="The trust roots of the parties and the referee.")]


@app.command()
def certify(
    config: Config,
    negotiation: Annotated[str, typer.Argument(help="The id of a committed negotiation, or its conversation.")],
    referee: Referee,
    counterparty: Annotated[str | None, typer.Option(help="Whose deal, if it has several.")] = None,
    preferences: Annotated[Path | None, typer.Option(help="A file of preferences, in place of the profile's.")] = None,
    timeout: Annotated[int, typer.Option(min=0, max=20, help="Seconds to wait for the other parties.")] = 20,
    out: Annotated[Path | None, typer.Option(help="A new file for the fairness certificate.")] = None,
    deal_out: Annotated[Path | None, typer.Option(help="A new file for the deal's certificate.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Tell a referee this agent's preferences for a deal, in private, and get its certificate. It bears repeating."""
    with command(as_json) as output:
        from fipa_negotiation.cli.errands import send_errand
        from fipa_negotiation.documents import writer
        from fipa_negotiation.documents.reader import read_document
        from fipa_negotiation.preferences.spec import PreferencesSpec

        writer.refuse_existing(*filter(None, [out, deal_out]))
        given = None
        if preferences:
            given, place = read_document(preferences)
            PreferencesSpec.parse(given, place)
        asked = {"conversation": negotiation.strip(), "referee": referee, "counterparty": counterparty}
        errand = {"errand": "fairness", "asked": asked | {"preferences": given, "timeout": timeout}}
        answer = send_errand(config, errand, needs_directory=False)
        if out:
            writer.create(out, f"{answer['fairness']['jws']}\n")
        if deal_out:
            writer.create(deal_out, writer.pretty(answer["certificate"]))
        _show(answer["fairness"], output)


@app.command()
def verify(
    certificate: DealFile,
    fairness: FairnessFile,
    referee: Referee,
    trust: TrustFile,
    revocations: Revocations = None,
    as_json: JsonFlag = False,
) -> None:
    """Check offline that a fairness certificate is this referee's word on this deal, and print its verdicts."""
    with command(as_json) as output:
        import time
        from dataclasses import asdict

        from fipa_negotiation.audit.certificates import read_certificate
        from fipa_negotiation.authority.files import read_trust
        from fipa_negotiation.authority.jids import read_jid
        from fipa_negotiation.documents.place import Place
        from fipa_negotiation.documents.reader import read_text
        from fipa_negotiation.fairness.certificate import FairnessCertificate

        roots, jid = read_trust(trust, revocations or ()), read_jid(referee, Place().at("--referee"))
        (certified := read_certificate(read_deal_file(certificate))).check(roots)
        found = FairnessCertificate._verify(read_text(fairness).strip(), certified, jid, roots, time.time())
        _show(asdict(found), output)


def read_deal_file(path: Path) -> dict[str, Any]:
    from fipa_negotiation.documents.reader import read_text
    from fipa_negotiation.wire import parse_json

    try:
        return parse_json(read_text(path))
    except CheckError as error:
        fix = "Name the deal's certificate, as `referee certify --deal-out` writes it."
        raise CheckError(error.code, f"{path}: {error.cause}", fix) from None


def _show(found: dict[str, Any], output: Output) -> None:
    output.say(f"{found['referee']} has judged the deal {found['deal']}:")
    verdicts = {f"Individually rational for {jid}": met for jid, met in found["individually_rational"].items()}
    for claim, met in (verdicts | {"Pareto-efficient": found["pareto_efficient"]}).items():
        output.say(f"  {claim}: ", ("yes", "green") if met else ("no", "red"))
    output.result(found)
