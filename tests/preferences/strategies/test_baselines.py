from tests.support.scenarios import bargain
from tests.support.turns import offers_of, played

PRICE = bargain(deadline={"rounds": 60})


def test_a_hardliner_repeats_its_best_and_refuses_less_even_in_the_last_turn():
    result = played(PRICE, "linear", "hardliner")
    assert not result.deals
    assert {terms["price"] for terms in offers_of(result, "seller")} == {150}


def test_random_offers_spread_over_all_that_beats_walking_away_and_follow_the_seed():
    first, second = (offers_of(played(PRICE, "random", "hardliner", seed=seed), "buyer") for seed in (1, 2))
    prices = sorted(terms["price"] for terms in first)
    assert first != second and prices[0] < 20 and 110 < prices[-1] <= 130
