"""The general judge, against a look at every outcome."""

import copy
import itertools
import json
import pickle
import random
from fractions import Fraction

import pytest

from fipa_negotiation.advisor.general import CLAIMED, judge_general
from fipa_negotiation.advisor.general_terms import GeneralRequest
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError
from tests.support.enumeration import efficient, solution

VALUES = {"days": range(1, 8), "grade": ["a", "b", "c"], "units": range(5)}
TERMS = {
    "days": {"type": "integer", "min": 1, "max": 7},
    "grade": {"type": "choice", "values": VALUES["grade"]},
    "units": {"type": "integer", "min": 0, "max": 4},
}


def judged(data):
    return judge_general(GeneralRequest.parse(data, Place()), Place())


def party(name, chance):
    """A party as it is written, its exact utility, and its reservation value."""
    weights, terms, scores = {term: chance.randint(1, 4) for term in VALUES}, {}, {}
    for term, values in VALUES.items():
        if term == "grade":
            scores[term] = {value: Fraction(chance.randint(0, 4), 4) for value in values}
            terms[term] = {"scores": {value: float(score) for value, score in scores[term].items()}}
        else:
            best, worst = chance.sample(values, 2)
            scores[term] = {value: min(max(Fraction(value - worst, best - worst), 0), 1) for value in values}
            terms[term] = {"best": best, "worst": worst}
        terms[term]["weight"] = weights[term]

    def utility(outcome):
        return sum(weights[t] * scores[t][v] for t, v in zip(VALUES, outcome, strict=True)) / sum(weights.values())

    least = Fraction(chance.randint(0, 7), 10)
    return {"name": name, "preferences": {"reservation": float(least), "terms": terms}}, utility, least


def example(seed=0):
    parties = [party(name, random.Random(f"{seed}{name}"))[0] for name in "xy"]
    proposed = {"days": 3, "grade": "a", "units": 2}
    return {"ontology": {"name": "parts", "terms": copy.deepcopy(TERMS)}, "parties": parties, "proposed": proposed}


def test_findings_equal_brute_force():
    seen = set()
    for seed in range(60):
        chance = random.Random(seed)
        written, utilities, floors = zip(*(party(f"p{i}", chance) for i in range(2 + seed % 3)), strict=True)
        request = {"units": 1} if seed % 4 == 0 else {}
        outcomes = [o for o in itertools.product(*VALUES.values()) if o[2] == request.get("units", o[2])]
        vectors = {outcome: tuple(utility(outcome) for utility in utilities) for outcome in outcomes}
        earliest = {vector: outcome for outcome, vector in reversed(vectors.items())}
        frontier = efficient(earliest)
        deal = earliest[chance.choice(frontier)] if seed % 2 else chance.choice(outcomes)
        given = {"parties": written, "request": request, "proposed": dict(zip(VALUES, deal, strict=True))}
        found = judged(example() | given | {"include_frontier": True})
        own = vectors[deal]
        assert [*found["individually_rational"].values()] == [u >= r for u, r in zip(own, floors, strict=True)]
        assert [*found["utilities"].values()] == pytest.approx(own, abs=1e-6)
        assert (found["pareto_efficient"], len(found["frontier"])) == (own in frontier, len(frontier))
        if better := [v for v in frontier if v != own and all(a >= b for a, b in zip(v, own, strict=True))]:
            named = vectors[tuple(found["dominated_by"]["terms"].values())]
            assert named in better and sum(named) == max(map(sum, better))
        for criterion, named in found["solutions"].items():
            assert (named and tuple(named["terms"].values())) == earliest.get(solution(earliest, floors, criterion))
        seen.add((found["within_zone"], found["pareto_efficient"]))
    assert len(seen) == 4


def test_the_certified_inputs_give_the_same_finding_in_any_order_of_keys():
    data = example()
    data["ontology"] = {"$schema": "ontology.json", "name": "parts", "terms": dict(reversed(TERMS.items()))}
    data["parties"][0]["preferences"]["reservation"] = "10%"
    request = pickle.loads(pickle.dumps(GeneralRequest.parse(data, Place())))
    found, inputs = judge_general(request, Place()), request.model_dump(mode="json", exclude_unset=True)
    assert judged(json.loads(json.dumps(inputs, sort_keys=True))) == found == json.loads(json.dumps(found))
    assert set(CLAIMED) < found.keys()


def test_a_bundled_ontology_is_named_and_its_defaults_complete_the_deal():
    sides = [("buyer", 30000, 80000), ("seller", 80000, 30000)]
    parties = [{"name": n, "preferences": {"terms": {"price": {"best": b, "worst": w}}}} for n, b, w in sides]
    found = judged({"ontology": "software-licence", "parties": parties, "proposed": {"price": 40000, "years": 1}})
    assert (found["utilities"], found["pareto_efficient"]) == ({"buyer": 0.8, "seller": 0.2}, True)
    assert found["best_deal"]["terms"]["price"] == found["integrative_gain"]["baseline_terms"]["price"] == "55000.00"


def tug(size):
    ends = [("x", 0, size), ("y", size, 0)]
    parties = [{"name": n, "preferences": {"terms": {"n": {"best": b, "worst": w}}}} for n, b, w in ends]
    ontology = {"name": "tug", "terms": {"n": {"type": "integer", "min": 0, "max": size}}}
    return {"ontology": ontology, "parties": parties, "proposed": {"n": 1}}


@pytest.mark.parametrize(
    ("change", "code", "field"),
    [
        ({"ontology": "../ontologies/freight"}, "unknown-ontology", "ontology"),
        ({"ontology": {"name": "x", "terms": {"a": {"type": "odd"}}}}, "bad-value", "ontology.terms.a.type"),
        ({"parties": example()["parties"][:1] * 2}, "bad-value", "parties[1].name"),
        ({"proposed": {"days": 3, "grade": "a"}}, "missing-key", "proposed.units"),
        ({"request": {"days": 4}}, "bad-value", "proposed.days"),
        ({"request": {"days": "x" * 100_000}}, "too-large", None),
        (tug(10**12), "frontier-too-large", "ontology"),
        (tug(10_000) | {"include_frontier": True}, "frontier-too-large", "include_frontier"),
    ],
)
def test_bad_input_is_refused_with_its_field(change, code, field):
    with pytest.raises(InputError) as caught:
        judged(example() | change)
    assert (caught.value.code, caught.value.field) == (code, field)


def slots(data):
    for key, value in list(data.items() if isinstance(data, dict) else enumerate(data)):
        yield data, key
        if isinstance(value, dict | list):
            yield from slots(value)


def test_no_odd_value_anywhere_raises_another_error():
    odd = [None, True, -1, 0, 1e308, 5e-324, 10**30, float("nan"), "", "\ud800", "1e99", "9999-12-31", [], [[1]], {}]
    for holder, key in slots(data := example()):
        usual = holder[key]
        for holder[key] in odd:
            try:
                json.dumps(judged(data), allow_nan=False)
            except InputError as error:
                assert error.cause
        holder[key] = usual
