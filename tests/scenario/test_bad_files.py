from pathlib import Path

import pytest

from tests.support.cli import cli, cli_json

GOOD = """\
protocol: alternating-offers
deadline: {rounds: 4}
ontology:
  name: widgets
  terms:
    price: {type: money, currency: EUR, min: 10, max: 200, step: 1}
    rush: {type: choice, values: [no, on], default: no}
parties:
  - name: buyer
    role: buyer
    strategy: linear
    preferences:
      reservation: 0.2
      terms:
        price: {weight: 1, best: 10, worst: 200}
    authority: {price: {max: 150}}
  - name: seller
    preferences: {terms: {price: {best: 200, worst: 10}}}
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "field", "fix"),
    [
        ("reservation:", "reservaton:", 13, "parties[0].preferences.reservaton", "Did you mean 'reservation'?"),
        ("{rounds: 4}", "4", 2, "deadline", "{rounds: 20}"),
        ("linear", "mine.py", 11, "parties[0].strategy", "mine.py:Class"),
        ("parties:", "partys:", 8, "partys", "Did you mean 'parties'?"),
        ("alternating-offers", "alternating", 1, "protocol", "Did you mean 'alternating-offers'?"),
        ("linear", "lineer", 11, "parties[0].strategy", "Did you mean 'linear'?"),
        ("linear", "{use: linear, params: {betta: 2}}", 11, "parties[0].strategy.params.betta", "Did you mean 'beta'?"),
        ("linear", "{use: linear, params: {beta: -1}}", 11, "parties[0].strategy.params", "Correct"),
        ("linear", "mine.py:Mine", 11, "parties[0].strategy", "relative"),
        ("linear", "best-score", 11, "parties[0].strategy", "`decide`"),
        ("price: {weight", "prise: {weight", 15, "parties[0].preferences.terms.prise", "Did you mean 'price'?"),
        ("best: 10, worst: 200", "best: 10", 15, "parties[0].preferences.terms.price", "`worst`"),
        ("weight: 1", "weight: -1", 15, "parties[0].preferences.terms.price.weight", "greater than or equal to 0"),
        ("0.2", ".nan", 13, "parties[0].preferences.reservation", "number"),
        ("type: money", "type: mony", 6, "ontology.terms.price.type", "Did you mean 'money'?"),
        ("min: 10", "min: 300", 6, "ontology.terms.price.min", "Swap"),
        ("currency: EUR, ", "", 6, "ontology.terms.price.currency", "Add 'currency'"),
        ("max: 150", "max: 1,500", 16, "parties[0].authority.price.500", "without commas"),
        ("max: 150", "max: 1.500", 16, "parties[0].authority.price.max", "Write 1500"),
        ("role: buyer", "budget: 50.000", 10, "parties[0].budget.amount", "Write 50000"),
        ("role: buyer", "role:\xa0buyer", 10, None, "ordinary space"),
        (
            "weight: 1, best: 10, worst: 200}",
            "weight: 60%, best: 10, worst: 200}\n        rush: {weight: 40, best: on}",
            16,
            "parties[0].preferences.terms.rush",
            "percentage",
        ),
        ("max: 150", "max: 5", 16, "parties[0].authority.price", "range"),
        ("max: 150", "max: ", 16, "parties[0].authority.price.max", "Give it a value"),
        ("{price: {max: 150}}", "", 16, "parties[0].authority", "Fill it in"),
        ("{price: {max: 150}}", "{rush: any}", 16, "parties[0].authority", "Add `price: any`"),
        ("role: buyer", "budget: {amount: 5, currency: USD}", 10, "parties[0].budget.currency", "that currency"),
        ("role: buyer", "context: urgent", 10, "parties[0].context", "Remove"),
        ("role: buyer", "cost: 50", 10, "parties[0].cost", "Remove"),
        ("role: buyer", "name: again", 10, "parties[0].name", "Keep one"),
        ("name: seller", "name: buyer", 17, "parties[1].name", "Rename"),
        ("rounds: 4", "rounds: 0", 2, "deadline.rounds", "1"),
        ("deadline: {rounds: 4}", "request: {price: 160}", 2, "request.price", "widen"),
        ("deadline: {rounds: 4}", "format: 2", 2, "format", "1"),
        ("    role", "\trole", 10, None, "spaces"),
    ],
)
def test_a_mistake_is_reported_with_its_file_line_field_and_fix(old, new, line, field, fix):
    Path("bad.yaml").write_text(GOOD.replace(old, new, 1))
    error = cli_json("run bad.yaml --bus memory", code=2)["error"]
    assert (error["file"], error["line"], error["field"]) == ("bad.yaml", line, field)
    assert fix in error["fix"]
    assert f"bad.yaml:{line}" in cli("validate bad.yaml", code=2).stderr
    assert not Path("runs").exists()


BOMB = "a0: &a0 [x, x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}, *a{i - 1}]\n" for i in range(1, 30))


@pytest.mark.parametrize(
    "data",
    [b"", b"- a\n- b", b"just words", b"\xff\xd8\xff\xe0", b"a: \x00", b"[" * 5000, b"a: &a [*a]", BOMB.encode()],
    ids=range(8),
)
def test_a_file_that_is_no_scenario_at_all_is_refused(data):
    Path("odd.yaml").write_bytes(data)
    assert cli_json("run odd.yaml", code=2)["error"]["file"] == "odd.yaml"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_yaml_traps_and_encodings_change_no_value(encoding, newline):
    Path("good.yaml").write_text(GOOD, encoding=encoding, newline=newline)
    assert cli_json("run good.yaml --bus memory")["deals"][0]["terms"] == {"price": "150.00", "rush": "no"}


def test_a_mistake_in_an_ontology_file_is_reported_in_that_file():
    Path("terms.yaml").write_text("name: widgets\nterms:\n  price: {type: money, mim: 1}\n")
    Path("uses.yaml").write_text(
        GOOD[: GOOD.index("ontology:")] + "ontology: terms.yaml\n" + GOOD[GOOD.index("parties:") :]
    )
    assert "terms.yaml:3: terms.price.mim" in cli("run uses.yaml", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("software-license", "Did you mean 'software-licence'?"),
        ("missing.yaml", "Check the path."),
        ("defer --bus memroy", "Did you mean 'memory'?"),
        ("defer --bus xmpp://localhost:port", "xmpp://example.org:5222"),
        ("defer --bus xmpp://localhost:1 --ca-file none.pem", "PEM"),
    ],
)
def test_a_bad_argument_gets_a_fix(arguments, fix):
    assert fix in cli_json(f"run {arguments}", code=2)["error"]["fix"]


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run work/parts.yaml", "this is an ontology"),
        ("run work/agent.yaml", "`agent` command"),
        ("validate work", "Did you mean work/scenarios?"),
    ],
)
def test_something_near_a_scenario_is_named_for_what_it_is(command, says):
    Path("work/scenarios").mkdir(parents=True)
    if command.startswith("run"):
        Path("work/parts.yaml").write_text("name: parts\nversion: 1\nterms: {part: {type: text}}")
        Path("work/agent.yaml").write_text("jid: buyer@acme.example")
    assert says in cli(command, 2).stderr
