"""The manual's examples, run as they are written."""

import re
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
import typer
import yaml

from fipa_negotiation import NegotiatingAgent, run_scenario
from fipa_negotiation.cli.main import app
from fipa_negotiation.conformance.clauses import clauses
from fipa_negotiation.runtime.servers.launch import Server
from tests.support.cli import ROOT, cli, cli_json
from tests.support.command_lines import every_command, faults
from tests.support.examples import assert_shows, follow, shell
from tests.support.folders import found, introduce
from tests.support.servers import Federation

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("behaviours/**/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def generator(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    return import_module("generators.files")


def test_the_generated_files_are_current(generator):
    assert not list(generator.drift(ROOT)), "Run `make generated`."


def test_a_generated_file_that_is_edited_missing_or_left_over_is_found_and_mended(generator):
    generator.rewrite(root := Path())
    edited, missing, left = "docs/spec/tables.md", "schemas/agent.json", "docs/spec/vectors/transcripts/old.json"
    Path(edited).write_text("edited")
    Path(missing).rename(left)
    assert set(generator.rewrite(root)) == {edited, missing, left}
    assert not generator.drift(root)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    slugs = [
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose(page))
    ]
    return {f"{slug}-{count}" if (count := slugs[:at].count(slug)) else slug for at, slug in enumerate(slugs)}


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)} links to {path}#{anchor}")
    assert not broken


def test_every_clause_that_a_page_cites_exists():
    prefixes = "|".join({name[:3] for name in clauses()})
    cited = {name for page in ROOT.glob("docs/**/*.md") for name in re.findall(rf"(?:{prefixes})-\d+", prose(page))}
    assert cited == clauses().keys()


def test_the_index_lists_every_page():
    listed = {ROOT / "docs" / path for path in re.findall(r"\]\(([^)#]+)", prose(ROOT / "docs/README.md"))}
    assert {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/guides/*.md")} - listed == {ROOT / "docs/README.md"}


def test_the_table_of_extras_is_whole_and_no_page_installs_another():
    extras = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"])
    table = (ROOT / "docs/install.md").read_text().partition("| Extra |")[2].partition("\n\n")[0]
    assert set(re.findall(r"(?m)^\| `(\w+)`", table)) == extras - {"dev"}
    installed = [re.findall(r"""["'](?:\.|fipa-negotiation)\[([\w,]+)\]""", page.read_text()) for page in PAGES]
    assert {extra for lists in installed for names in lists for extra in names.split(",")} <= extras


@pytest.fixture(scope="module")
def commands():
    return every_command(typer.main.get_command(app))


def test_every_command_and_option_that_a_page_names_exists(commands):
    scripts = "".join(
        script.read_text() for script in [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("behaviours/**/*.py")]
    )
    of_scripts = set(re.findall(r'"(--[\w-]+)"', scripts))
    wrong = {(page.name, fault) for page in PAGES for fault in faults(page.read_text(), commands)}
    assert not {(page, fault) for page, fault in wrong if fault not in of_scripts}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("```sh\nfipa-negotiation walk far\n```", "walk"),
        ("```sh\nid=$(fipa-negotiation review list record \\\n  --seed 1 | cut --fields 1)\n```", "review list --seed"),
        ("Try `audit erase`.", "audit erase"),
        ("| `keys new\\|burn` |", "keys burn"),
        ("Add `--colour red`.", "--colour"),
    ],
)
def test_a_command_or_option_that_does_not_exist_is_found(commands, text, fault):
    assert list(faults(text, commands)) == [fault]


@pytest.mark.parametrize(
    "example",
    [
        "```sh\necho one; echo two\n```\n\n```text\ntwo\none\n```",
        "```sh\nfipa-negotiation validate missing.yaml; echo one\n```\n\n```text\none\n```",
        "```python\nprint(10)\n```\n\n```text\n1\n```",
    ],
    ids=["out of order", "a command fails", "another value"],
)
def test_an_example_that_does_not_do_as_shown_fails(example):
    with pytest.raises(AssertionError):
        follow(example)


def test_the_readme():
    """`make` and `pip` are left to CI's own steps. One seed gives the same offers on every bus."""
    scenario = re.search(r"SCENARIO \?= (.+)", (ROOT / "Makefile").read_text())[1]
    assert_shows(shell(f"fipa-negotiation run {scenario} --bus memory"), blocks("README.md", "text")[0])
    follow((ROOT / "README.md").read_text().partition("## From Python")[2].partition("## Install")[0])


def test_the_guide_for_researchers(cases):
    shutil.copytree(cases.parent / "data/genius/Laptop", "Laptop")
    follow((ROOT / "docs/guides/researchers.md").read_text())


def test_the_guide_for_operators(prosody_installed, monkeypatch):
    monkeypatch.setenv("XMPP_PASSWORD", "secret")
    with Federation(1) as (server,):
        for user in "buyer", "north", "south":
            server.add_account(user, "secret")
        page = (ROOT / "docs/guides/operators.md").read_text()
        page = page.replace("xmpp.acme.example:5222", f"{server.host}:{server.port} --ca-file {server.ca_file}")
        follow(page.replace("acme.example", server.domain))


def test_the_guide_for_implementers(prosody_installed):
    follow((ROOT / "docs/guides/implementers.md").read_text())
    assert "ALT-5" in Path("report.html").read_text()


def test_the_example_scenario_ontology_and_strategy():
    scenario, ontology = blocks("docs/files.md", "yaml")
    Path("mine.py").write_text(blocks("docs/plugins.md", "python")[0])
    Path("scenario.yaml").write_text(scenario.replace("role: buyer", "role: buyer\n    strategy: mine.py:Mine"))
    Path("ontology.yaml").write_text(ontology)
    assert cli_json("validate scenario.yaml ontology.yaml")["valid"]
    result = run_scenario("scenario.yaml", bus="memory")
    assert (result.outcome, result.incidents) == ("committed", ())


def test_the_example_meeting():
    result = run_scenario(yaml.safe_load(blocks("docs/multi-party.md", "yaml")[0]), bus="memory")
    assert result.deals[0].parties == ("acme", "vendor", "lender")


def test_the_lab_from_python(capsys):
    exec(blocks("docs/lab.md", "python")[0], {"__name__": "__main__"})
    assert "Firm" in capsys.readouterr().out


def test_the_audit_commands():
    assert "anchors their messages" in shell(blocks("docs/audit.md", "sh")[0])


def test_the_review_commands():
    assert "Committed after" in shell(blocks("docs/review.md", "sh")[0])


def test_the_example_configuration():
    example = yaml.safe_load(blocks("docs/configuration.md", "yaml")[0])
    introduce(config := found(example["jid"], example, ["procurement", "software-licence"], encrypted=True))
    assert cli_json(f"validate {config}")["valid"]


async def test_two_companies_set_up_by_hand_close_a_deal(monkeypatch):
    def localised(text, company, agent):
        return (
            text.replace("buyer@acme.example", f"{agent}@localhost")
            .replace("acme.example", "localhost")
            .replace("Acme", company)
        )

    *making, adding = blocks("docs/agents.md", "sh")[0].splitlines()
    companies = {"Acme": "buyer", "Partner": "sales"}
    monkeypatch.setenv("XMPP_PASSWORD", "secret")
    async with Server("embedded") as server:
        for company, agent in companies.items():
            Path(company).mkdir()
            Path(company, "limits.yaml").write_text(blocks("docs/authority.md", "yaml")[0])
            shell(localised("\n".join(making), company, agent), company)
            login = f"server: {{host: 127.0.0.1, port: {server.port}, ca_file: {server.ca_file}, register: true}}"
            config = re.sub("server:.*", login, localised(blocks("docs/agents.md", "yaml")[0], company, agent))
            if agent == "sales":
                config = config.replace("role: buyer", "role: seller").replace(
                    "40000, worst: 65000", "65000, worst: 40000"
                )
            Path(company, "acme.yaml").write_text(config)
        for company, other in zip(companies, reversed(companies), strict=True):
            shell(adding.replace("partner.json", f"../{other}/acme.json"), company)
        seller = NegotiatingAgent.from_config("Partner/acme.yaml")
        await seller.start()
        try:
            monkeypatch.chdir("Acme")
            exec(blocks("docs/agents.md", "python")[0].replace("partner.example", "localhost"), example := {})
            result = await example["buy"]()
        finally:
            await seller.stop()
    assert (result.outcome, result.deals[0].terms["years"]) == ("committed", 2)
    assert cli_json("budget show acme.yaml")["budgets"][0]["spent"] == str(result.deals[0].value)
    assert cli_json("validate acme.yaml")["valid"]
    Path("export.jsonl").write_text(cli("audit export journal.db --key agent.key").stdout)
    cli("trust add acme.json")
    assert cli_json("audit verify export.jsonl --trust trust.json")["records"][0]["certificates"] == 1
