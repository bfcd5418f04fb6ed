from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest

from fipa_negotiation.analysis import frontier as merging
from fipa_negotiation.analysis.dominance import ranks, undominated
from fipa_negotiation.analysis.frontier import pareto_frontier
from fipa_negotiation.analysis.grid import tabulate
from fipa_negotiation.analysis.solutions import CRITERIA, solve
from fipa_negotiation.errors import InputError
from tests.support.enumeration import efficient, shortfall, solution


def one_term(*points):
    return pareto_frontier([np.array(points, float)])


def opposed(seed, terms, values, parties, noise):
    """With no noise, every outcome has the same sum and is efficient."""
    chance = np.random.default_rng(seed)
    shares = chance.dirichlet(np.ones(parties), (terms, values))
    return list((shares * (1 - noise * chance.random(shares.shape))) / terms)


def sums(tables, choices):
    return sum(table[column] for table, column in zip(tables, choices.T, strict=True))


@pytest.mark.parametrize("parties", [2, 3, 4, 6])
def test_frontier_and_solutions_equal_those_of_exact_enumeration(parties):
    for seed in range(60):
        chance = Random(seed)
        terms, grain = chance.randint(1, 4), chance.choice([2, 3, 10, 97])  # A coarse grain makes many ties.
        unit = Fraction(chance.choice([10, 10, 14]), 10 * terms * grain)
        tables = [
            [[unit * chance.randint(0, grain) for _ in range(parties)] for _ in range(chance.randint(1, 4))]
            for _ in range(terms)
        ]
        outcomes = {}
        for choice in product(*(range(len(table)) for table in tables)):
            rows = [table[row] for table, row in zip(tables, choice, strict=True)]
            outcomes.setdefault(tuple(min(sum(column), 1) for column in zip(*rows, strict=True)), choice)
        floats, expected = [np.array(table, float) for table in tables], efficient(outcomes)
        found = pareto_frontier(floats)
        np.testing.assert_allclose(found.points, np.array(expected, float), atol=1e-11)
        np.testing.assert_allclose(np.minimum(sums(floats, found.choices), 1), found.points, atol=1e-11)
        if unit * terms * grain > 1:
            continue  # At the cap, a point may have an earlier outcome than the one that stands for it.
        assert [*map(tuple, found.choices.tolist())] == [outcomes[point] for point in expected]
        reservations = [unit * chance.randint(0, terms * grain // 2) for _ in range(parties)]
        for criterion in CRITERIA:
            best = solution(outcomes, reservations, criterion)
            named = solve(found, [*map(float, reservations)], criterion).choices[:1].tolist()
            assert named == ([list(outcomes[best])] if best else []), (seed, criterion)


@pytest.mark.parametrize(("parties", "grain"), [(2, 300), (3, 40), (5, 8)])
def test_thousands_of_rows_with_repeats_are_filtered_as_by_comparing_every_pair(parties, grain):
    keys = np.random.default_rng(parties).integers(0, grain, (2500, parties))
    keys[:, -1] = keys[:, -1] % 3 - keys[:, :-1].sum(axis=1)
    expected = []
    for row, key in enumerate(keys):
        rivals = np.flatnonzero((keys >= key).all(axis=1))
        if rivals[0] == row and (keys[rivals] == key).all():
            expected.append(row)
    assert undominated(keys, len(keys)).tolist() == expected


@pytest.mark.parametrize("parties", [2, 4])
def test_merging_in_batches_changes_nothing(parties, monkeypatch):
    tables = opposed(1, 4, 6, parties, noise=0.2)
    whole = pareto_frontier(tables)
    monkeypatch.setattr(merging, "_BATCH", 50)
    assert len(whole) > 50
    assert pareto_frontier(tables).choices.tolist() == whole.choices.tolist()


def test_utilities_within_a_billionth_are_equal():
    edge = 0.3000000005  # Rounding to nine places would part the values on either side of it.
    assert len(one_term([edge - 1e-11, 0.5], [edge + 1e-11, 0.5 - 1e-10])) == 1
    assert one_term([edge - 1e-11, 0.5], [edge + 1e-11, 0.4]).points[:, 1].tolist() == [0.5]
    assert len(one_term([0.3, 0.5], [0.3 + 3e-9, 0.5 - 3e-9])) == 2


def test_a_long_run_of_close_values_is_not_one_value():
    values = np.arange(1000) * 3e-10
    keys = ranks(values[:, None])[:, 0]
    assert max(np.ptp(values[keys == key]) for key in set(keys)) <= 1e-9


@pytest.mark.parametrize(("parties", "epsilon"), [(2, 0.001), (2, 0.05), (3, 0.05), (4, 0.2)])
def test_an_approximation_is_made_of_real_outcomes_and_stays_within_its_error(parties, epsilon):
    for seed in range(2):
        tables = opposed(seed, 4, 10, parties, noise=0.001)
        exact, near = pareto_frontier(tables), pareto_frontier(tables, epsilon)
        assert len(near) < len(exact) / 2
        assert 0 < shortfall(exact.points[::7], near.points) <= epsilon
        np.testing.assert_allclose(sums(tables, near.choices), near.points, atol=1e-11)


def test_the_error_of_many_approximate_merges_adds_up_to_no_more_than_is_allowed():
    tables = opposed(0, 12, 50, 2, noise=0.03)
    assert 0 < shortfall(pareto_frontier(tables).points, pareto_frontier(tables, 0.01).points) <= 0.01


def test_a_frontier_of_every_outcome_is_refused_unless_it_may_be_approximated():
    tables = opposed(0, 20, 10, 2, noise=0)
    with pytest.raises(InputError, match=r"frontier-too-large.*200,000 points.*--epsilon"):
        pareto_frontier(tables)
    assert 100 < len(pareto_frontier(tables, 0.01)) < 5000


def test_too_many_sums_are_refused_before_they_are_made():
    with pytest.raises(InputError, match="100,000,000 sums"):
        pareto_frontier(opposed(0, 2, 20_000, 2, noise=0))


def test_a_stretch_that_nobody_disputes_is_known_by_its_ends():
    indexes, table = tabulate("price", [0, 10**20, 10**20 + 4], np.array([[0, 0], [0.2, 1], [1, 0.6]]))
    assert indexes == [0, *range(10**20, 10**20 + 5)]
    np.testing.assert_allclose(table[2], [0.4, 0.9])


def test_a_thinned_term_keeps_a_value_near_each_that_it_drops():
    knots, scores = [0, 701, 5000], np.array([[0, 0.9], [0.8, 0.5], [0.81, 0]])
    (_, full), (indexes, thin) = tabulate("price", knots, scores), tabulate("price", knots, scores, 0.01)
    assert len(indexes) < 100
    np.testing.assert_allclose(thin, full[indexes])
    assert shortfall(full, thin) <= 0.01


def test_each_criterion_chooses_its_own_point():
    points = one_term([0.4, 0.42], [0.6, 0.33], [0.75, 0.28], [1, 0.1], [0, 0.5])
    chosen = {criterion: solve(points, [0, 0], criterion).points[0, 0] for criterion in CRITERIA}
    assert chosen == {"egalitarian": 0.4, "kalai_smorodinsky": 0.6, "nash": 0.75, "utilitarian": 1}


def test_ties_go_to_the_higher_smallest_gain_and_then_the_earliest_value():
    tied = solve(one_term([0.9, 0.1], [0.2, 0.45], [0.45, 0.2]), [0, 0], "nash")
    assert tied.choices[:, 0].tolist() == [1, 2, 0]


def test_a_party_that_cannot_gain_leaves_the_choice_to_the_others():
    points = one_term([0.5, 0.9, 0.1], [0.5, 0.6, 0.6], [0.5, 0.1, 0.9])
    for criterion in ("nash", "kalai_smorodinsky"):
        assert solve(points, [0.5, 0, 0], criterion).points.tolist() == [[0.5, 0.6, 0.6]]
