"""`serve` and `mcp`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fipa_negotiation.cli.dashboard import PrincipalKeys, announce
from fipa_negotiation.cli.output import command, print_error
from fipa_negotiation.cli.plan import Learn
from fipa_negotiation.errors import InputError

if TYPE_CHECKING:
    from fipa_negotiation.advisor.desk import Desk
    from fipa_negotiation.scenario.agent_spec import ListenSpec
    from fipa_negotiation.web.dashboard.board import Showing

Data = Annotated[Path | None, typer.Option(help="Its own folder; by default, ~/.local/share/fipa-negotiation.")]
Key = Annotated[
    Path | None, typer.Option(help="Signs certificates; made if missing. By default, advisor.key in --data.")
]
TrustKeys = Annotated[
    list[str] | None, typer.Option("--trust-key", help="Another issuer's public key, in hex or as a file. Repeatable.")
]
TimeLimit = Annotated[float, typer.Option(help="The seconds that a heavy request may take.")]
Workers = Annotated[int, typer.Option(min=1, max=64, help="How many heavy requests run at a time.")]
ModelQuota = Annotated[int, typer.Option(min=1, help="How many requests in any hour may go to the language model.")]


def serve(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SOURCE]...", help="Runs, folders of runs and agents' configurations. By default, ./runs."
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs --tls-cert and --tls-key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    data: Data = None,
    key: Key = None,
    trust_keys: TrustKeys = None,
    prices: Annotated[Path | None, typer.Option(help="A file of x402 prices for routes.")] = None,
    time_limit: TimeLimit = 10,
    workers: Workers = 2,
    model_quota: ModelQuota = 60,
    learn: Learn = None,
    tls_cert: Annotated[str | None, typer.Option(help="A TLS certificate, in PEM.")] = None,
    tls_key: Annotated[str | None, typer.Option(help="Its private key.")] = None,
    proxies: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="A proxy's name for the dashboard. Repeatable."),
    ] = None,
    principal_keys: PrincipalKeys = None,
) -> None:
    """Serve the dashboard, and the advisor's fair deals, certificates, game solvers and plans, until stopped."""
    with command() as output:
        import asyncio

        from fipa_negotiation.documents.place import Place
        from fipa_negotiation.scenario.agent_spec import ListenSpec, LogSpec
        from fipa_negotiation.web.advisor import run_advisor
        from fipa_negotiation.web.logs import configure_logs
        from fipa_negotiation.web.server import check_listener

        try:
            listen = ListenSpec.parse({"host": host, "port": port, "cert_file": tls_cert, "key_file": tls_key}, Place())
            check_listener(listen, Place())
        except InputError as error:
            field, cause, fix = map(_in_options, (f"`{error.field}`" if error.field else "", error.cause, error.fix))
            fix = "Check the path." if error.code == "no-file" else fix
            raise InputError(error.code, cause, fix, field=field or None) from None
        showing = _showing(sources, data, listen, proxies, principal_keys)
        with _desk(data, key, trust_keys, time_limit, workers, model_quota, learn) as desk:
            configure_logs(LogSpec(format="text"))
            asyncio.run(run_advisor(desk, listen, prices, showing, partial(announce, output)))


def mcp(
    data: Data = None,
    key: Key = None,
    trust_keys: TrustKeys = None,
    time_limit: TimeLimit = 10,
    workers: Workers = 2,
    model_quota: ModelQuota = 60,
    learn: Learn = None,
) -> None:
    """Offer the advisor, and the bundled scenarios, as MCP tools on standard input and output."""
    with command():
        import asyncio

        from fipa_negotiation.advisor.tools import serve_stdio

        with _desk(data, key, trust_keys, time_limit, workers, model_quota, learn) as desk:
            if desk.interpreter:
                desk.interpreter.tell = print_error  # A warning would be shown only the first time.
            asyncio.run(serve_stdio(desk))


def _in_options(text: str) -> str:
    """The listener's checks name the keys of a configuration."""
    for key, option in ("host", "--host"), ("port", "--port"), ("cert_file", "--tls-cert"), ("key_file", "--tls-key"):
        text = text.replace(f"`{key}`", option)
    return text


def _showing(
    sources: list[Path] | None,
    data: Path | None,
    listen: "ListenSpec",
    proxies: list[str] | None,
    keys: list[Path] | None,
) -> "Showing":
    from fipa_negotiation.advisor.key_files import data_folder
    from fipa_negotiation.web.dashboard.access import Access
    from fipa_negotiation.web.dashboard.board import Showing, check_sources, read_principal_keys

    check_sources(given := sources or [])
    runs, access = data_folder(data) / "runs", Access.of(listen, proxies or ())
    return Showing("serve", [*(given or [Path("runs")]), runs], access, runs, read_principal_keys(keys or (), given))


@contextmanager
def _desk(
    data: Path | None,
    key: Path | None,
    trust_keys: list[str] | None,
    seconds: float,
    workers: int,
    quota: int,
    learn: Path | None,
) -> Iterator["Desk"]:
    from fipa_negotiation.advisor.desk import Desk, Limits
    from fipa_negotiation.advisor.key_files import key_path, own_key, trusted_key
    from fipa_negotiation.documents.place import Place
    from fipa_negotiation.llm.spec import HOW_TO_CONFIGURE, ModelSpec

    if not 0.001 <= seconds <= 3600:
        raise InputError("bad-value", f"{seconds:g} does not fit", "Use 0.001 to 3600 seconds.", field="--time-limit")
    trusted = [trusted_key(given, Place().at("--trust-key")) for given in trust_keys or ()]
    interpreter = None
    if ModelSpec.from_environment():
        from fipa_negotiation.advisor.prose.interpreter import Interpreter

        interpreter = Interpreter.from_environment(learn)
    elif learn:
        raise InputError("no-model", "there is no language model to learn for", HOW_TO_CONFIGURE, field="--learn")
    try:
        yield Desk(own_key(key_path(key, data)), trusted, Limits(seconds, workers, quota), interpreter)
    finally:
        if interpreter:
            interpreter.close()  # Until then, the log's entries may be only in SQLite's side file.
