"""The mapping file: what loads, what is refused, and what its hash covers."""

import json
import re
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.mapping import load_mapping, read_mapping
from fipa_negotiation.ontology.mapping_spec import MappingSpec
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.scenario.profile import find_ontology

PAGE = (Path(__file__).parents[2] / "docs/mappings.md").read_text()
PLANT, MAPPING = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
DAY = date(2030, 3, 1)


def load(text):
    Path("mapping.yaml").write_text(text)
    return load_mapping(Path("mapping.yaml"), find_ontology)


def example(*edits):
    """The manual's example, with each (old, new) replaced in whichever file has it."""
    plant, mapping = PLANT, MAPPING
    for old, new in edits:
        assert old in plant + mapping
        plant, mapping = plant.replace(old, new), mapping.replace(old, new)
    Path("plant.yaml").write_text(plant)
    return load(mapping)


def single(own, agreed, keys=""):
    """A mapping of the own term `a` onto the agreed term `b`."""
    return load(
        f"name: m\nown: {{name: ours, terms: {{a: {{{own}}}}}}}\nagreed: {{name: theirs, terms: {{b: {{{agreed}}}}}}}\n"
        f"terms:\n  - {{own: a, agreed: b, {keys}}}"
    )


def test_the_manuals_example():
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in PAGE.splitlines()]
    rows = [row for row in rows if len(row) == 4][2:]
    own, agreed = ({row[i]: row[i + 1] for row in rows if row[i]} for i in (0, 2))
    terms = example().on(DAY)
    assert {name: str(value) for name, value in terms.outward(own).items()} == agreed
    assert {name: str(value) for name, value in terms.inward(terms.agreed.parse(agreed)).items()} == own
    assert terms.own.value(terms.own.parse(own)) == terms.agreed.value(terms.outward(own)) == 4760
    assert terms.allowed["price"] == Range(Decimal(1), Decimal(200))


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "field", "says"),
    [
        ("  - item\n", "", "unmapped-term", 7, "terms", "own ontology plant has terms that are not mapped: item"),
        ("- {agreed: termination", "# ", "unmapped-term", 7, "terms", "termination_rights"),
        (", fixed: hamburg", "", "unmapped-term", 18, "terms[6]", "Add `agreed`, or `fixed`"),
        ("own: site, ", "", "missing-key", 18, "terms[6]", "names no term"),
        ("own: due", "own: dew", "unknown-term", 11, "terms[3].own", "'due'"),
        ("own: site, fixed: hamburg", "own: item, fixed: x", "not-one-to-one", 18, "terms[6].own", "terms[0]"),
        ("fixed: hamburg", "fixed: paris", "bad-value", 18, "terms[6].fixed", "hamburg"),
        ("{type: text}", "{type: boolean}", "type-mismatch", 8, "terms[0]", "boolean"),
        (", days_from: opening", "", "type-mismatch", 11, "terms[3]", "days_from: opening"),
        ("from: opening", "from: deal", "bad-value", 11, "terms[3].days_from", "opening"),
        ("EUR", "USD", "currency-mismatch", 9, "terms[1]", "no exchange rates"),
        (", agreed_is_own_times: 1/100", "", "unit-mismatch", 12, "terms[4]", "'percent'"),
        ("agreed_is_own_times: 1/100", "factor: 100", "unknown-key", 12, "terms[4].factor", "which way"),
        ("agreed_is_own_times: 1/100", "fixed: 1", "unknown-key", 12, "terms[4].fixed", "Remove"),
        ("60-days: net-60", "60-days: net-30", "not-one-to-one", 15, "terms[5].values.60-days", "net-30"),
        ("net-60}", "net-90}", "bad-value", 15, "terms[5].values.60-days", "net-90"),
        ("[consignment]", "[]", "unmapped-value", 15, "terms[5].values", "consignment"),
        ("[milestones]", "[]", "unmapped-value", 15, "terms[5].values", "milestones"),
        ("[milestones]", "[milestones, upfront]", "bad-value", 17, "terms[5].exclude_agreed", "paired and excluded"),
        ("step: 25", "step: 50", "grid-mismatch", 12, "terms[4]", "liability_cap 1.25 would be rounded"),
        ("step: 25", "step: 5", "grid-mismatch", 12, "terms[4]", "liability 105 would be rounded"),
        ("min: 100,", "min: 110,", "grid-mismatch", 12, "terms[4]", "steps of 25 that pass through 50"),
        ("2039-12-31", "2039-12-31, step: 7", "grid-mismatch", 11, "terms[3]", "delivery_window 1 would be rounded"),
        ("min: 100, max: 300", "min: 525, max: 600", "no-overlap", 12, "terms[4]", "from 0.5 to 5"),
        ("box_price * quantity", "box_price", "value-mismatch", 7, "terms", "`price * quantity`"),
        ("steel.example", "'*.example'", "bad-value", 6, "partners[0]", "wildcard"),
        ("bolts.example", "bolts.example/desk", "bad-value", 6, "partners[1]", "resource"),
        ("format: 1", "format: 2", "unknown-version", 1, "format", "1"),
        ("own: plant.yaml", "own: plan.yaml", "no-file", 4, "own", "plan.yaml"),
    ],
)
def test_a_loss_or_a_mistake_is_refused_with_its_place(old, new, code, line, field, says):
    with pytest.raises(InputError) as caught:
        example((old, new))
    error = caught.value
    assert (error.code, error.file, error.line, error.field) == (code, "mapping.yaml", line, field)
    assert says in str(error)
    assert error.fix


@pytest.mark.parametrize("factor", ["0", "-1", "1/0", "0/3", "1.000", "'1,000'", "ten", "[1]", "null", "1/2/3"])
def test_a_factor_is_positive_and_unambiguous(factor):
    with pytest.raises(InputError, match=r"bad-value.*:12: terms\[4\].agreed_is_own_times"):
        example(("1/100", factor))


def test_factors_that_do_not_cancel_would_change_the_value():
    with pytest.raises(InputError, match=r"value-mismatch.*10 times as much in procurement"):
        example(("times: 0.01", "times: 0.1"), ("step: 1}", "step: 0.1}"))


def test_a_quantity_keeps_its_name_on_both_sides():
    edits = ("* quantity", "* boxes"), ("quantity: {", "boxes: {"), ("own: quantity", "own: boxes")
    with pytest.raises(InputError, match=r"quantity-mismatch.*:10: .*the own boxes may not"):
        example(*edits)
    with pytest.raises(InputError, match=r"quantity-mismatch.*the agreed b may not"):
        term = "{type: integer, min: 1, max: 9}"
        load(
            f"{{name: m, own: {{name: o, terms: {{quantity: {term}}}}}, agreed: {{name: t, terms: {{b: {term}}}}},"
            " terms: [{own: quantity, agreed: b}]}"
        )


def test_an_agreed_quantity_is_fixed_only_where_it_cannot_be_split():
    def fixed_at(quantity):
        return example(
            ("box_price * quantity", "box_price"),
            ("step: 1}", "step: 0.01}"),
            (", agreed_is_own_times: 0.01", ""),
            ("  quantity: {", "  # "),
            ("own: quantity, agreed: quantity, agreed_is_own_times: 100", f"agreed: quantity, fixed: {quantity}"),
        )

    assert fixed_at(1).on(DAY).allowed["quantity"] == Range(values=(1,))
    with pytest.raises(InputError, match=r"quantity-mismatch.*terms\[2\].fixed"):
        fixed_at(2)


DATE = "type: date, min: 2030-01-01, max: 2030-12-31"
WEEKLY = "type: integer, min: 0, max: 70, step: 7"
SPEED = "type: choice, values: [slow, fast]"


@pytest.mark.parametrize(
    ("own", "agreed", "keys", "code"),
    [
        (f"{DATE}, step: 7", WEEKLY, "days_from: opening", "grid-mismatch"),
        ("type: number, min: 0.5, max: 9, step: 1", DATE, "days_from: opening", "grid-mismatch"),
        ("type: integer, unit: working days, min: 0, max: 9", DATE, "days_from: opening", "unit-mismatch"),
        (f"{DATE}, step: 7", DATE, "", "grid-mismatch"),
        (DATE, DATE, "agreed_is_own_times: 2", "bad-value"),
        (DATE, DATE.replace("2030", "2031"), "", "no-overlap"),
        ("type: money, currency: EUR, min: 0, max: 70", WEEKLY, "", "type-mismatch"),
        ("type: boolean", SPEED, "", "unmapped-value"),
        ("type: boolean", SPEED, "values: {yes: fast, true: slow}", "not-one-to-one"),
        (f"{SPEED}, unit: by air", SPEED, "", "unit-mismatch"),
        (SPEED, SPEED, "exclude_own: [slow]", "unmapped-value"),
        (SPEED, SPEED, "exclude_own: [slow, fast], exclude_agreed: [slow, fast]", "no-overlap"),
    ],
)
def test_two_terms_that_do_not_correspond(own, agreed, keys, code):
    with pytest.raises(InputError) as caught:
        single(own, agreed, keys)
    assert (caught.value.code, caught.value.line) == (code, 5)


@pytest.mark.parametrize(
    ("own", "agreed", "keys", "ours", "theirs"),
    [
        ("type: boolean", SPEED, "values: {yes: fast, no: slow}", True, "fast"),
        (SPEED, "type: boolean", "values: {fast: true, slow: false}", "slow", False),
        ("type: boolean", "type: boolean", "", False, False),
        (SPEED, "type: choice, values: [fast, slow, rush]", "exclude_agreed: [rush]", "fast", "fast"),
        (DATE, DATE, "", "2030-05-05", "2030-05-05"),
        ("type: integer, min: 0, max: 70", DATE, "days_from: opening", 31, "2030-04-01"),
        ("type: text, unit: SKU", "type: text", "agreed_is_own_times: 1", "M8", "M8"),
        (
            "type: integer, unit: months, min: 3, max: 60, step: 3",
            "type: number, unit: years, min: 1, max: 9, step: 0.25",
            "agreed_is_own_times: 1/12",
            18,
            "1.5",
        ),
    ],
)
def test_two_terms_that_correspond(own, agreed, keys, ours, theirs):
    loaded = single(own, agreed, keys)
    rebuilt = read_mapping(json.loads(json.dumps(loaded.describe())), loaded.own, loaded.agreed)
    for terms in (loaded.on(DAY), rebuilt.on(DAY)):
        assert spell_terms(terms.outward({"a": ours})) == {"b": theirs}
        assert spell_terms(terms.inward(terms.agreed.decode({"b": theirs}))) == {"a": ours}


def test_it_serves_its_domains_and_bare_jids_only():
    mapping = example(("steel.example", "Steel.Example"))
    assert mapping.partners == ("steel.example", "sales@bolts.example")
    assert all(map(mapping.serves, ["a@steel.example", "Sales@bolts.example/desk"]))
    assert not any(map(mapping.serves, ["a@eu.steel.example", "b@bolts.example", "a@b.example/c@steel.example"]))


def test_the_hash_covers_meaning_and_nothing_else():
    digest = example().digest
    same = [
        ("partners: [steel.example, sales@bolts.example]", "description: Ours."),
        ("1/100", "0.010"),
        ("  - item\n", ""),
        ("for-cause}\n", "for-cause}\n  - {own: item, agreed: item, agreed_is_own_times: 1}\n"),
        ("prepaid: upfront, 30-days: net-30", "30-days: net-30, prepaid: upfront"),
    ]
    assert example(*same).digest == digest
    for edit in [("version: 1", "version: 2"), ("fixed: hamburg", "fixed: lyon"), ("max: 300", "max: 400")]:
        assert example(edit).digest != digest


def test_it_is_rebuilt_only_for_the_ontologies_that_it_records():
    mapping, changed = example(), example(("max: 300", "max: 400"))
    assert read_mapping(mapping.describe(), mapping.own, mapping.agreed).digest == mapping.digest
    with pytest.raises(CheckError, match="another own ontology"):
        read_mapping(mapping.describe(), changed.own, mapping.agreed)


def test_the_file_has_a_json_schema():
    assert MappingSpec.model_json_schema()["required"] == ["name", "own", "agreed", "terms"]


def test_a_mapping_in_another_spelling_has_the_same_hash():
    edits = (
        ("own: plant.yaml", "OWN: plant.yaml"),
        ("agreed: procurement", "Agreed: Procurement"),
        ("agreed_is_own_times: 0.01", 'Agreed Is Own Times: "0,01"'),
        ("agreed_is_own_times: 100", "agreed-is-own-times: 1e2"),
        ("days_from: opening", "Days_From: OPENING"),
        ("max: 20000", 'Max: "20,000.00"'),
        ("2039-12-31", "31 December 2039"),
    )
    assert example(*edits).digest == example().digest
