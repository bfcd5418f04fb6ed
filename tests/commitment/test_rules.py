import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import localcontext
from pathlib import Path

import pytest

from fipa_negotiation import Deal, InputError, Verdict, run_scenario
from fipa_negotiation.commitment.rules_file import load_rules
from fipa_negotiation.ontology.spec import load_ontology
from fipa_negotiation.scenario.workspace import BUNDLED
from tests.support import authority
from tests.support.pages import example
from tests.support.scenarios import bargain, rfq

FREIGHT, PROCUREMENT = (load_ontology(BUNDLED / f"ontologies/{name}.yaml") for name in ("freight", "procurement"))
ME = "buyer@acme.example"
FILE = f"""\
lists:
  lanes: [4711, 010, AMS-FRA]
  many: {list(range(60))}
constants:
  limit: 300.30
  sizes: [1, 3.0]
  cutoff: 2030-01-31
  caps: {{parts.example: 100.10}}
rules:
  - name: mine
    result: block
    reason: because
    when: WHEN
"""


def deal(ontology=FREIGHT, seller="sales@parts.example", **terms):
    usual = {"price": "100.10", "quantity": 3, "lane": "010", "pickup": "2030-01-31", "transit_days": 2}
    terms = ontology.with_defaults(ontology.parse((usual if ontology is FREIGHT else {"item": "A"}) | terms))
    return Deal(f"{ME}/1", "vickrey", ontology, {ME: "buyer", seller: "seller"}, terms, {"quantity": 3}, "0" * 32)


def load(text, *ontologies):
    Path("rules.yaml").write_text(text)
    return load_rules(Path("rules.yaml"), ontologies)


def judge(when):
    return load(FILE.replace("WHEN", json.dumps(when)), FREIGHT).check(deal(), ME)


@pytest.mark.parametrize(
    "when",
    [
        "terms.price > 100 && 100 < terms.price && terms.quantity > 2.5 && terms.quantity == 3.0",
        "terms.price >= 100.10 && !(terms.price > 100.1) && terms.price != 100.100000000000000001",
        "terms.price * terms.quantity == 300.30 && value == limit && -value == -300.3",
        "0.10 + 0.20 == 0.30 && terms.price - 100 == 0.10 && value / 3 == terms.price && value % 1 == 0.3",
        "terms.quantity / 2 == 1 && terms.quantity / 2.0 == 1.5 && double(terms.quantity) / 2 == 1.5",
        "int(terms.price) == 100 && string(terms.price) == '100.10' && double('100.1') == terms.price",
        "terms.lane in lanes && '4711' in lanes && terms.quantity in sizes && !(2 in sizes)",
        "terms['price'] == caps[counterparty.domain] && counterparty.domain in caps",
        "terms.pickup == cutoff && terms.pickup.getFullYear() == 2030 && now + duration('48h') > now",
        "!terms.insured && terms.insured == false && currency != null",
        "[role, party, protocol, ontology, currency] == ['buyer', 'buyer@acme.example', 'vickrey', 'freight', 'EUR']",
        "counterparty.jid.matches('^sales@') && ('.' + counterparty.domain).contains('.parts.')",
        "has(request.quantity) && !has(request.lane) && type(terms.lane) == string",
        "sizes.exists(s, s * 0.1 == 0.3) && lanes.all(terms, terms.size() > 2) && sizes.map(s, s + 0.5)[0] == 1.5",
        "request.lane == 'x' || true",
        "!(has(request.lane) && lanes.filter(l, l == request.lane).size() > 0)",
        "many.exists(n, n == '59' || request.lane == n)",
    ],
)
def test_an_expression_means_what_it_says(when):
    with localcontext(prec=2):
        assert (judge(when), judge(f"!({when})")) == (Verdict("block", "mine: because"), Verdict("pass"))


@pytest.mark.parametrize(
    ("when", "why"),
    [
        ("terms.price", "gives a number"),
        ("terms.lane && true", "text is not true or false"),
        ("request.lane == 'x'", "lane"),
        ("terms.price == '100.10'", "compares a number with text"),
        ("terms.pickup == '2030-01-31'", "compares a timestamp with text"),
        ("terms.quantity in lanes", "compares a number with text"),
        ("'0' in terms.lane", "needs a list"),
        ("terms.lane * 2 == 'x'", "arithmetic"),
        ("value / 0 > 1", "divides by zero"),
        ("double(terms.lane + 'x') > 1", "not a number"),
        ("many.exists(n, n == request.lane)", "lane"),
        ("many.all(n, n == request.lane)", "lane"),
        ("lanes.exists(1, 2, 3)", ""),
    ],
)
def test_a_rule_that_cannot_be_evaluated_holds_and_says_why(when, why):
    verdict = judge(when)
    assert verdict.result == "hold" and verdict.reason.startswith("mine could not be evaluated")
    assert why in verdict.reason and len(verdict.reason) < 150


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("WHEN", "value = 1", 13, "column 7"),
        ("WHEN", "value > 1 and value < 2", 13, "&&"),
        ("WHEN", "valu > 1", 13, "Did you mean 'value'?"),
        ("WHEN", "price > 1", 13, "Write terms.price."),
        ("WHEN", "terms.prise > 1", 13, "Did you mean 'price'?"),
        ("WHEN", "has(request['lain'])", 13, "Did you mean 'lane'?"),
        ("WHEN", "counterparty.domian == 'x'", 13, "Did you mean 'domain'?"),
        ("WHEN", "lanes.exists(l, l == 'x') && l == 'y'", 13, "'l' is not a variable"),
        ("WHEN", "party.endswith('x')", 13, "Did you mean 'endsWith'?"),
        ("WHEN", "! terms.insured", 13, "double quotes"),
        ("WHEN", "true\n    ontology: frieght", 14, "Did you mean 'freight'?"),
        ("WHEN", "true\n  - {name: mine, when: 'true', result: hold, reason: x}", 14, "two rules"),
        ("block", "deny", 11, "hold, block"),
        ("limit", "value", 5, "taken"),
        ("limit", "my-limit", 5, "cannot be a name"),
        ("300.30", "50,000", 5, "could group thousands"),
        ("300.30", "50.000", 5, "thousands"),
        ("lists:", "format: 2\nlists:", 1, "format"),
    ],
)
def test_a_mistake_is_found_at_load_with_its_line(old, new, line, says):
    with pytest.raises(InputError) as raised:
        load(FILE.replace(old, new).replace("WHEN", "true"), FREIGHT)
    assert (raised.value.file, raised.value.line) == ("rules.yaml", line) and says in str(raised.value)


def test_the_manuals_rules():
    book = load(example("compliance.md", "yaml"), FREIGHT, PROCUREMENT)
    assert book.check(deal(price=100, quantity=500), ME) == Verdict("pass")
    large = deal(PROCUREMENT, price="100.01", quantity=500, payment_schedule="upfront")
    both = "large-order: Finance signs off large orders; prepayment: Treasury approves prepayments"
    assert book.check(large, ME) == Verdict("hold", both)
    assert "large-order" not in book.check(large, "sales@parts.example").reason
    blocked = book.check(deal(seller="sales@shell.example", quantity=2000), ME)
    assert blocked == Verdict("block", "embargo: We may not trade with this company")


def test_the_manuals_python_rule():
    exec(example("compliance.md", "python"), names := {})
    assert [names["SmallOrders"](5).check(authority.deal(1, n)[1][0], ME).result for n in (5, 6)] == ["pass", "hold"]


def test_threads_may_share_the_rules():
    book = load(FILE.replace("WHEN", "sizes.exists(s, terms.quantity % 4 == s)"))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: book.check(deal(quantity=n), ME).result, range(1, 201)))
    assert results == ["block", "pass"] * 100


def test_rules_override_utility_in_a_run():
    def run(scenario, when, result):
        rule = {"name": "mine", "when": when, "result": result, "reason": "because"}
        Path("rules.json").write_text(json.dumps({"format": 1, "rules": [rule]}))
        return run_scenario(scenario, bus="memory")

    buyer = {"compliance": ["rules.json"]}
    assert run(rfq(100, buyer, ann=80, bob=90), "value > 9000", "block").outcome == "committed"
    assert not run(bargain(buyer), "terms.price > 1", "block").deals
    held = run(bargain(buyer), "terms.price > 1", "hold")
    assert not held.deals and any("mine: because" in incident.cause for incident in held.incidents)


def test_without_the_extra_the_error_names_it():
    code = "import sys; sys.modules['celpy'] = None; import fipa_negotiation.commitment.rules_file"
    assert "[cel]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False).stderr


WRITTEN = """\
LISTS: {embargoed: [Parts.Example], lanes: [no, 010, Lie\u0300ge]}
Constants: {limit: LIMIT}
Rules:
  - {Name: mine, RESULT: Block, Reason: because, When: "WHEN"}
"""


@pytest.mark.parametrize(
    ("limit", "when"),
    [
        *[(limit, "limit == 50_000 && value < limit") for limit in ("50_000", "'50,000.00'", "50 000", "5e4")],
        *[(limit, "terms.pickup == limit") for limit in ("31 January 2030", "'Jan 31, 2030'", "'2030-01-31'")],
        ("'010'", "terms.lane == limit && terms.lane in lanes && limit + 1 == 11"),
        ("0.10", "limit * 3 == 0.30 && 'no' in lanes && 'Liège' in lanes && '1_0' != '10'"),
        ("TRUE", "limit == True && counterparty.domain in embargoed"),
        ("1", "role == 'Buyer' && currency in ['eur'] && protocol == 'VICKREY' && terms.lane != 'Buyer'"),
    ],
)
def test_a_rule_applies_however_its_file_spells_it(limit, when):
    book = load(WRITTEN.replace("LIMIT", limit).replace("WHEN", when), FREIGHT)
    assert book.check(deal(), ME) == Verdict("block", "mine: because")


def test_a_doubtful_figure_in_quotes_holds_the_deal_with_the_cause():
    verdict = load(WRITTEN.replace("LIMIT", "'1,234'").replace("WHEN", "value > limit")).check(deal(), ME)
    assert verdict.result == "hold" and "could group thousands" in verdict.reason


@pytest.mark.parametrize(
    ("limit", "when", "says"),
    [
        ("01/02/2027", "true", "1 February or 2 January"),
        ("1", "terms.qualité == 1", r"Write \['qualité'\]"),
        ("1", "(" * 300 + "true" + ")" * 300, "too-large"),
        ("1", "!" * 300 + "true", "too-large"),
    ],
    ids=range(4),
)
def test_a_rule_that_could_not_be_evaluated_is_refused_at_load(limit, when, says):
    with pytest.raises(InputError, match=says):
        load(WRITTEN.replace("LIMIT", limit).replace("WHEN", when))


@pytest.mark.parametrize(
    "when", ["(" * 15 + "true" + ")" * 15, " || ".join(["value < 0"] * 150) + " || true"], ids=range(2)
)
def test_a_deep_rule_that_loads_can_be_evaluated(when):
    assert judge(when).result == "block"


@pytest.mark.parametrize(
    "when", ["value > 50,000", "value in [1,050]", "value in [1,500, 2,500]", "value in [7,1,000.5]"]
)
def test_a_comma_that_may_group_thousands_is_refused_in_a_condition(when):
    text = WRITTEN.replace("LIMIT", "1")
    with pytest.raises(InputError, match="could be one number or two") as raised:
        load(text.replace("WHEN", when), FREIGHT)
    assert raised.value.line == 4
    book = load(text.replace("WHEN", "200 in [100,200,300] && 50 in [1, 50] && terms.lane != '1,000'"), FREIGHT)
    assert book.check(deal(), ME) == Verdict("block", "mine: because")


def test_a_point_that_may_group_thousands_is_refused_in_a_condition():
    text = WRITTEN.replace("LIMIT", "1")
    with pytest.raises(InputError, match="Write 50000 for thousands") as raised:
        load(text.replace("WHEN", "value > 50.000"), FREIGHT)
    assert raised.value.line == 4
    book = load(text.replace("WHEN", "1.125 > 0.250 && terms.lane != '50.000' && 1000.000 > 1.2500"), FREIGHT)
    assert book.check(deal(), ME) == Verdict("block", "mine: because")
