import sys
from pathlib import Path

import pytest

from fipa_negotiation import InputError, run_scenario
from fipa_negotiation.documents.place import Place
from fipa_negotiation.scenario.plugins import check_secret, load_participant, load_rule, load_strategy
from fipa_negotiation.scenario.spec import PluginSpec
from tests.support.calls import PROCUREMENT
from tests.support.hooks import SECRET
from tests.support.scenarios import rfq

MODULE = """\
from fipa_negotiation import Offer, Verdict

calls = set()

class Bidder:
    def __init__(self, price):
        self.price = price

    def bid(self, call):
        return Offer({"price": self.price})

class Rule:
    def check(self, deal, party):
        calls.add("check")
        return Verdict("pass")

class Erp:
    def prepare(self, transaction):
        return True

    def commit(self, transaction):
        calls.add("commit")

    abort = commit
"""
ENTRY_POINTS = """\
[fipa_negotiation.strategies]
acme = acme_plugins:Bidder
broken = acme_missing:Bidder
[fipa_negotiation.compliance]
acme = acme_plugins:Rule
[fipa_negotiation.participants]
acme = acme_plugins:Erp
"""
HOOK = {"url": "https://erp.acme.example", "secret_env": "ERP_SECRET"}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (info := tmp_path / "site/acme_plugins-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-plugins\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (info.parent / "acme_plugins.py").write_text(MODULE)
    monkeypatch.syspath_prepend(info.parent)
    yield
    sys.modules.pop("acme_plugins", None)


@pytest.mark.parametrize("names", [["acme"] * 3, [f"acme_plugins:{name}" for name in ("Bidder", "Rule", "Erp")]])
def test_plug_ins_load_by_entry_point_and_by_module(installed, names):
    strategy, rule, participant = names
    ann = {"strategy": {"use": strategy, "params": {"price": 80}}, "compliance": [rule], "participants": [participant]}
    assert run_scenario(rfq(100, ann=ann, bob=90), bus="memory").deals[0].parties == ("buyer", "ann")
    assert sys.modules["acme_plugins"].calls == {"check", "commit"}


@pytest.mark.parametrize(
    ("use", "params", "says"),
    [
        ("acmee", {}, "Did you mean 'acme'?"),
        ("broken", {}, "acme_missing"),
        ("acme_missing:Bidder", {}, "acme_missing"),
        ("acme_plugins:Biddr", {}, "Did you mean 'Bidder'?"),
        ("acme_plugins:calls", {}, "not a class"),
        ("acme_plugins:Rule", {}, "not a strategy"),
        ("price-list", {}, "Add 'file'"),
        ("price-list", {"file": "prices.csv"}, "params.file: there is no file"),
        ("http", {"url": HOOK["url"]}, "Add 'secret_env'"),
        ("http", HOOK | {"url": "erp"}, "params.url"),
    ],
)
def test_a_plug_in_that_cannot_be_loaded_says_why(installed, use, params, says):
    with pytest.raises(InputError) as raised:
        load_strategy(PluginSpec(use=use, params=params), Place())
    assert says in str(raised.value)


@pytest.mark.parametrize("use", ["own/mine.py:Mine", "acme_beside:Mine"])
def test_a_module_that_is_there_but_not_on_pythons_path_is_told_from_a_missing_one(use):
    Path("own").mkdir()
    Path("own/mine.py").write_text("import acme_beside")
    place = Place(Path("scenario.yaml" if "/" in use else "own/scenario.yaml"))
    with pytest.raises(InputError, match="Correct or install it"):
        load_strategy(PluginSpec(use=use), place)
    Path("own/acme_beside.py").touch()
    with pytest.raises(InputError, match=r"own\. Add that folder to PYTHONPATH"):
        load_strategy(PluginSpec(use=use), place)


def test_a_secret_is_looked_for_only_when_a_plug_in_is_made_or_checked(monkeypatch):
    monkeypatch.delenv("ERP_SECRET", raising=False)
    spec = PluginSpec(use="http", params=HOOK)
    for plugin in (load_strategy(spec, Place())[0], load_participant(spec, Place())(Path())):
        assert not plugin.built_in
        with pytest.raises(InputError, match="ERP_SECRET is not set"):
            plugin.make()
        with pytest.raises(InputError, match=r"params\.secret_env"):
            check_secret(plugin)
        with monkeypatch.context() as patch:
            patch.setenv("ERP_SECRET", SECRET)
            check_secret(plugin)
    check_secret(load_strategy(PluginSpec(use="linear"), Place())[0])


def test_a_file_of_rules_is_found_beside_the_file_that_names_it_and_checked_against_the_ontologies():
    Path("acme").mkdir()
    Path("acme/rules.YML").write_text("rules: [{name: a, when: terms.years > 1, result: hold, reason: b}]")
    spec, place = PluginSpec(use="rules.YML"), Place(Path("acme/agent.yaml"))
    assert load_rule(spec, place).name == "rules.YML"
    with pytest.raises(InputError, match="unknown-term"):
        load_rule(spec, place, [PROCUREMENT])
    with pytest.raises(InputError, match="no-file"):
        load_rule(spec, Place())
    with pytest.raises(InputError, match="takes no params"):
        load_rule(PluginSpec(use="rules.YML", params={"limit": 1}), place)
