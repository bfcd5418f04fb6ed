"""Uses an installation that has no extra, in the working folder, which must be empty. It needs no pytest.

What needs no extra must work, and say nothing of a library on standard error. What needs one must name it, before it
writes a file or opens a connection. `.ci/run` runs this on the wheel, and the suite with the extras hidden.
"""

import functools
import json
import os
import select
import shlex
import socket
from pathlib import Path

import typer.testing
import yaml

import fipa_negotiation as fipa
from fipa_negotiation import advisor, payments
from fipa_negotiation.cli.main import app
from fipa_negotiation.scenario.workspace import BUNDLED

WORKING = """
init workspace
validate workspace/scenarios/procurement.yaml
validate cost-and-quality
run software-licence --bus memory --out record
audit verify record
audit show record
audit export record --party acme
replay record
report record
analyze record
acl parse call.acl
auction solve bids.csv --payments
generate --out made.yaml
plan plan.yaml
simulate --seeds 1
conformance init kit
conformance selftest TOK-1 --bus memory
keys new principal
keys new approver
keys new agent
token issue --key principal.key --principal Acme --approver-key approver.pub --agent buyer@localhost \
  --agent-key agent.pub --ontology procurement --limits limits.yaml --out agent.token
trust export principal.pub --principal Acme --domain localhost
trust add roots.json
validate agent.yaml
payments ledger fund ledger.db agent.pub 5 EUR
"""
GAME = {"row": [[1, 0], [0, 1]], "column": [[1, 0], [0, 1]]}
IN_CSV = {
    "ranked/ranking.csv": "tournament software-licence --strategies boulware,linear --rounds 4 --out ranked",
    "swept/offers.csv": "sweep software-licence --set deadline.rounds=2,3 --seeds 1 --offers --out swept",
    "lied/gains.csv": "misrepresent software-licence acme --lie preferences.reservation=0.5 --seeds 1 --out lied",
}
REFUSED = {
    "lab": ["report ranked", "report swept", "analyze record --plot plot.png", "calibrate software-licence"],
    "api": [
        "run software-licence --dashboard --bus memory",
        "agent api.yaml",
        "agent agent.yaml --dashboard",
        "approver approver.yaml",
    ],
    "advisor": ["serve --data data --port {port}", "plan game.yaml"],
    "mcp": ["mcp --data data"],
    "cel": ["run ruled.yaml", "validate ruled.yaml", "agent cel.yaml", "sweep ruled.yaml"],
    "postgres": ["agent postgres.yaml", "audit verify postgres.yaml", "review list postgres.yaml"],
    "aioxmpp": ["agent aioxmpp.yaml", "negotiate aioxmpp.yaml sales@localhost --protocol contract-net"],
    "dask": [
        "tournament software-licence --strategies linear --scheduler tcp://127.0.0.1:{port}",
        "sweep software-licence --scheduler tcp://127.0.0.1:{port} --out spread",
    ],
    "llm": [
        "run cost-and-quality",
        "sweep cost-and-quality",
        "tournament software-licence --strategies llm",
        "agent llm.yaml",
        "plan words.txt",
    ],
    "negmas": ["run negmas.yaml", "tournament software-licence --strategies negmas:Boulware"],
    "x402": [
        "payments pay pay.yaml deal --url http://127.0.0.1:{port}",
        "payments collect collect.yaml",
        "payments ledger serve other.db --port {port}",
    ],
}
REFUSED_IN_PYTHON = [
    ("lab", lambda: fipa.tournament("software-licence", "linear", out="never")),
    ("lab", lambda: fipa.sweep("software-licence", out="never")),
    ("lab", lambda: fipa.calibrate("software-licence", party="acme")),
    ("lab", lambda: fipa.analyze("software-licence").plot("never.png")),
    ("advisor", lambda: advisor.nash(**GAME)),
    ("aioxmpp", lambda: fipa.load_agent("aioxmpp.yaml")),
    ("llm", lambda: fipa.run_scenario("cost-and-quality", bus="memory")),
    ("x402", lambda: payments.pay_deal),
    ("x402", lambda: payments.LedgerWallet),
]
faults = []


def expect(holds, what, seen):
    if not holds:
        faults.append(f"{what}\n    {seen}")


def invoke(line):
    result = typer.testing.CliRunner().invoke(app, shlex.split(line))
    return result, f"exit {result.exit_code}: {result.output[-400:]} {result.exception!r}"


def write_files(port):
    agent = {
        "jid": "buyer@localhost",
        "password_env": "SECRET",
        "server": {"host": "127.0.0.1", "port": port},
        "key": "agent.key",
        "token": "agent.token",
        "approver": {"key": "approver.key", "store": "budget.db"},
        "trust": "trust.json",
        "store": "journal.db",
        "ontology": "procurement",
        "role": "buyer",
        "preferences": {"terms": {"price": {"best": 80, "worst": 110}}},
    }
    bargain = yaml.safe_load((BUNDLED / "scenarios/software-licence.yaml").read_text())
    first, second = bargain["parties"]
    bargain["ontology"] = "software-licence"
    documents = {
        "limits": {"authority": {"price": {"max": 110}, "delivery_window": "any"}},
        "agent": agent,
        "api": agent | {"api": {"port": port, "token_env": "SECRET"}},
        "cel": agent | {"compliance": ["rules.yaml"]},
        "llm": agent | {"strategy": "llm"},
        "postgres": agent | {"store": f"postgresql://acme@127.0.0.1:{port}/deals"},
        "aioxmpp": agent | {"server": agent["server"] | {"transport": "aioxmpp"}},
        "rules": {"format": 1, "rules": [{"name": "never", "when": "false", "result": "block", "reason": "No."}]},
        "ruled": bargain | {"parties": [first | {"compliance": ["rules.yaml"]}, second]},
        "negmas": bargain | {"parties": [first | {"strategy": "negmas:Boulware"}, second]},
        "game": {"game": GAME | {"row_moves": ["a", "b"], "column_moves": ["a", "b"]}},
    }
    for name, document in documents.items():
        Path(f"{name}.yaml").write_text(yaml.safe_dump(document))
    Path("plan.yaml").write_text((Path(__file__).parents[2] / "docs/examples/licence-plan.yaml").read_text())
    Path("words.txt").write_text("We want to buy a licence for at most 60,000.")
    Path("call.acl").write_text('(cfp :content "pumps")')
    Path("bids.csv").write_text("id,bidder,items,price\na,A,x,4\nb,B,y,5\nc,C,x+y,12\n")


def try_help(command, line=""):
    result, seen = invoke(f"{line} --help")
    expect(result.exit_code == 0, f"{line} --help fails", seen)
    for name, inner in getattr(command, "commands", {}).items():
        try_help(inner, f"{line} {name}")


def try_commands():
    for line in WORKING.strip().splitlines():
        result, seen = invoke(line)
        expect(result.exit_code == 0 and "Warning" not in result.stderr, f"{line} fails", seen)
        if line.startswith("trust export"):
            Path("roots.json").write_text(result.stdout)
    for file, line in IN_CSV.items():
        result, seen = invoke(f"{line} --workers 0 --json")
        expect(result.exit_code == 0 and json.loads(result.stdout)["negotiations"], f"{line} fails", seen)
        expect(result.stderr.count("the extra `lab`") == 1, f"{line} does not say what it left out", seen)
        expect(Path(file).exists() and len(Path(file).read_text().splitlines()) > 2, f"{file} has no rows", seen)


def try_python():
    exec("from fipa_negotiation import *", {})
    run = fipa.run_scenario("software-licence", bus="memory")
    expect("committed" in repr(run), "a run has no deal", repr(run))
    for shown in run, fipa.analyze("software-licence"):
        html = shown._repr_html_()
        expect("<table" in html and "The plot needs the extra" in html, "a display lacks its table or note", html)
    return [("lab", run.plot), ("lab", lambda: run.offers)]


def try_refusals(listener, calls):
    def untouched(what):
        nonlocal before
        expect((after := set(Path().rglob("*"))) == before, f"{what} left files", after - before)
        before = after
        if select.select([listener], [], [], 0)[0]:
            listener.accept()[0].close()
            expect(False, f"{what} opened a connection", "")

    before = set(Path().rglob("*"))
    for extra, lines in REFUSED.items():
        for line in lines:
            result, seen = invoke(line.format(port=listener.getsockname()[1]))
            named = result.stderr.startswith("error: [missing-extra]") and f"the extra `{extra}`" in result.stderr
            expect(result.exit_code == 3 and named and not result.stdout, f"{line} does not ask for {extra}", seen)
            untouched(line)
    for extra in "api", "aioxmpp", "cel":
        result, seen = invoke(f"doctor {extra}.yaml")
        expect(result.exit_code == 1 and f"the extra `{extra}`" in result.stdout, f"doctor overlooks {extra}", seen)
        untouched("doctor")
    for extra, call in calls:
        what = f"the call in line {call.__code__.co_firstlineno}"
        try:
            seen = call()
        except fipa.UnavailableError as error:
            seen = str(error)
        expect(f"the extra `{extra}`" in str(seen), f"{what} does not ask for {extra}", seen)
        untouched(what)


def main():
    typer.testing._get_command = functools.cache(typer.main.get_command)  # Building it takes longer than most commands.
    with socket.create_server(("127.0.0.1", 0)) as listener:  # It stands for every server, and none may be called.
        write_files(port := listener.getsockname()[1])
        os.environ.update(SECRET="s" * 40, FIPA_LLM_MODEL="small", FIPA_LLM_BASE_URL=f"http://127.0.0.1:{port}/v1")
        try_help(typer.main.get_command(app))
        try_commands()
        try_refusals(listener, REFUSED_IN_PYTHON + try_python())
    raise SystemExit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
